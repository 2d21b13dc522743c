//! Tries Pods on Nodes with the scheduler's filters, never its scores.

use towtank_model::Str;
use towtank_scheduler::{PodInfo, Profile, Scratch};
use towtank_store::Mirror;

use crate::picture::Tenant;

/// kube-scheduler's default filters, less the one that ties a bound Pod to its Node.
pub fn profile() -> Profile {
    let mut profile = Profile::default();
    profile.filters.retain(|filter| filter.name() != "NodeName");
    profile
}

pub struct Trial<'a> {
    pub scratch: &'a mut Scratch,
    pub profile: &'a Profile,
    pub cluster: &'a Mirror,
}

impl Trial<'_> {
    /// Why the Pod does not fit the Node, in kube-scheduler's words, or `None` if it does.
    pub fn objections(&self, pod: &PodInfo, node: &str) -> Option<Vec<String>> {
        let (checks, node) = (self.profile.prepare(pod, self.scratch.context(self.cluster)), self.scratch.node(node)?);
        checks.refusal(node).map(|refusal| checks.reasons(refusal, node))
    }

    /// Puts the Pod on `hint`, or else on the first of `nodes` that it fits. The search starts at `cursor`, goes round,
    /// and leaves it at the find, so that replicas do not each try the same full Nodes.
    pub fn settle(&mut self, pod: &Tenant, hint: Option<&Str>, nodes: &[Str], cursor: &mut usize) -> Option<Str> {
        let checks = self.profile.prepare(&pod.info, self.scratch.context(self.cluster));
        let fits = |name: &Str| {
            self.scratch.node(name).is_some_and(|node| !node.is_cordoned && checks.refusal(node).is_none())
        };
        let node = hint.filter(|hint| fits(hint)).or_else(|| {
            *cursor = (*cursor..nodes.len()).chain(0..*cursor).find(|place| fits(&nodes[*place]))?;
            Some(&nodes[*cursor])
        })?;
        drop(checks);
        self.scratch.place(pod.object.key(), pod.info.clone(), node.clone());
        Some(node.clone())
    }
}
