//! `towtank why statefulset/NAME`.

use std::fmt;

use serde::Serialize;

use super::plan::{Plan, Wait};
use super::roster::Roster;
use crate::explanation::write_some;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    namespace: String,
    name: String,
    desired: i64,
    available: usize,
    updated: usize,
    waiting_for: Vec<String>,
    /// Why not every Pod is updated.
    rollout: Option<String>,
}

impl Progress {
    pub fn of(roster: &Roster, plan: &Plan, refusal: Option<&str>) -> Progress {
        let (set, updated) = (roster.view(), roster.count_at(roster.update));
        let rollout = match set.partition().unwrap_or_default() {
            _ if !set.is_rolling() => "the strategy is OnDelete, so an old Pod stays until it is deleted".into(),
            0 => "Pods are replaced one at a time, from the highest ordinal down".into(),
            spared => format!("the partition spares the Pods below {}", set.pod_name(set.first_ordinal() + spared)),
        };
        Progress {
            namespace: roster.set.namespace().to_string(),
            name: roster.set.name().to_string(),
            desired: set.size(),
            available: roster.count(|instance| roster.is_available(instance)),
            updated,
            waiting_for: plan.waits.iter().map(|wait| describe(wait, roster, refusal)).collect(),
            rollout: (updated < roster.count(|instance| !instance.is_deleting)).then_some(rollout),
        }
    }
}

fn describe(wait: &Wait, roster: &Roster, refusal: Option<&str>) -> String {
    match wait {
        Wait::Claim(claim) => format!("PersistentVolumeClaim {} to be removed", claim.name()),
        Wait::Creation(ordinal) => {
            let cause = refusal.map(|refusal| format!(": {refusal}")).unwrap_or_default();
            format!("Pod {} to be created{cause}", roster.view().pod_name(*ordinal))
        }
        Wait::Pod(instance) => {
            let goal = match instance.ready_since {
                _ if instance.is_deleting || roster.is_available(instance) => "be removed",
                Some(_) => "stay ready for minReadySeconds",
                None if instance.pod.tree()["spec"]["nodeName"].is_zero() => "be scheduled",
                None => "become ready",
            };
            format!("Pod {} to {goal}", instance.pod.name())
        }
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Progress { namespace, name, desired, available, updated, .. } = self;
        write!(formatter, "StatefulSet {namespace}/{name} has {available} of {desired} Pods available")?;
        writeln!(formatter, ", and {updated} up to date.")?;
        write_some(formatter, self.waiting_for.iter().map(|wait| format!("It is waiting for {wait}.")))?;
        self.rollout.iter().try_for_each(|rollout| writeln!(formatter, "  The update is not done: {rollout}."))
    }
}
