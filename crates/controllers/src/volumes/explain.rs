//! `towtank why persistentvolumeclaim/NAME`.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use towtank_model::Object;
use towtank_model::views::storage::Claim;
use towtank_model::volumes::{free_for, mismatch};
use towtank_store::Mirror;

use super::Binder;
use super::claim::Standing;
use crate::Explanation;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    state: &'static str,
    cause: String,
    /// The free volumes of its class that will not do, and why.
    unfit_volumes: BTreeMap<String, String>,
    used_by: Vec<String>,
}

impl fmt::Display for Account {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{}: {}", self.state, self.cause)?;
        for (volume, cause) in &self.unfit_volumes {
            writeln!(formatter, "  not {volume}: {cause}")?;
        }
        if self.used_by.is_empty() { Ok(()) } else { writeln!(formatter, "Used by {}", self.used_by.join(", ")) }
    }
}

impl Binder {
    pub(super) fn explain_claim(&self, object: &Object, cluster: &Mirror) -> Explanation {
        let claim: Claim = object.view();
        let (state, cause) = match self.standing(object, cluster) {
            Standing::Bound(volume) => ("Bound", format!("its volume is {}", volume.name())),
            Standing::LeftOut => ("Bound", format!("its volume {} was not imported", claim.volume_name())),
            Standing::AwaitsVolume => ("Pending", format!("the volume {} does not exist", claim.volume_name())),
            Standing::TakesClass(class) => ("Pending", format!("it is getting the default class {class}")),
            Standing::AwaitsProvisioner(driver) => ("Pending", format!("waiting for the provisioner {driver}")),
            Standing::Pending(event) => ("Pending", event.message),
            Standing::Lost(event) => ("Lost", event.message),
        };
        let unfit = |volume: &Object| {
            let is_unselected =
                || free_for([volume].into_iter(), claim).next().is_none().then(|| "selector does not match".into());
            Some((volume.name().to_string(), mismatch(volume.view(), claim).or_else(is_unselected)?))
        };
        let candidates = self.free.get(claim.class()).filter(|_| claim.volume_name().is_empty());
        let used_by = self.users.of(object.key()).map(|pod| pod.name().to_string()).collect();
        Explanation::of(&Account { state, cause, unfit_volumes: candidates.filter_map(unfit).collect(), used_by })
    }
}
