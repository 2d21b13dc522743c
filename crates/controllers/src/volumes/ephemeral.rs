//! Makes the claim of each of a Pod's ephemeral volumes.

use towtank_model::views::Pod;
use towtank_model::volumes::{check_owner, claims_of};
use towtank_model::{Key, Object, Resource, Value, Write, value};
use towtank_store::{Change, Mirror};

use super::users::Users;
use crate::workload::controller_reference;
use crate::{Context, Controller, Event, Step};

/// Its keys are Pods.
#[derive(Default)]
pub struct EphemeralVolumes(Users);

impl Controller for EphemeralVolumes {
    fn name(&self) -> &'static str {
        "ephemeral-volume-controller"
    }

    fn event_source(&self) -> &'static str {
        "ephemeral_volume"
    }

    fn notice(&mut self, change: &Change, _: &Mirror, due: &mut Vec<Key>) {
        let key = change.key();
        if key.resource == Resource::PODS && claims_of(change.object().view()).any(|claim| claim.is_ephemeral) {
            self.0.notice(change, &mut Vec::new());
            due.extend(change.before().is_none().then(|| key.clone()));
        } else if key.resource == Resource::PERSISTENT_VOLUME_CLAIMS && change.after().is_none() {
            due.extend(self.0.of(key).map(|pod| pod.key().clone()));
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let mut step = Step::idle();
        let Some(pod) = context.cluster.get(key).filter(|pod| !pod.meta().is_deleting()) else { return step };
        let volumes = pod.view::<Pod>().spec().volumes().iter().filter(|volume| volume.get("ephemeral").is_some());
        for (volume, claim) in volumes.zip(claims_of(pod.view()).filter(|claim| claim.is_ephemeral)) {
            match context.cluster.get(&claim.key).map(|existing| check_owner(existing.view(), pod.view())) {
                None => step.writes.push(create(&claim.key, &volume["ephemeral"]["volumeClaimTemplate"], pod)),
                Some(Ok(())) => {}
                Some(Err(cause)) => {
                    let message = format!("ephemeral volume {}: {cause}", volume["name"].text());
                    step.events.push(Event::warning(pod, "FailedBinding", message));
                }
            }
        }
        step
    }
}

fn create(key: &Key, template: &Value, pod: &Object) -> Write {
    let owner = controller_reference(pod);
    let mut metadata = value!({"name": &key.name, "namespace": &key.namespace, "ownerReferences": [owner]});
    for field in ["labels", "annotations"] {
        metadata.set(field, &template["metadata"][field]);
    }
    Write::Create { resource: key.resource.clone(), tree: value!({"metadata": metadata, "spec": &template["spec"]}) }
}
