//! Which components run: `--components` and `--controllers`.

use towtank_controllers::Controller;
use towtank_model::outbound::Endpoint;
use towtank_scheduler::Settings;

const COMPONENTS: [&str; 5] = ["scheduler", "controllers", "nodes", "autoscaler", "none"];

/// kube-controller-manager's controllers, each less its `-controller`.
const REAL_CONTROLLERS: &str = "bootstrap-signer certificatesigningrequest-approving certificatesigningrequest-cleaner \
    certificatesigningrequest-signing cloud-node-lifecycle clusterrole-aggregation cronjob daemonset deployment \
    device-taint-eviction disruption endpoints endpointslice endpointslice-mirroring ephemeral-volume \
    garbage-collector horizontal-pod-autoscaler job kube-apiserver-serving-clustertrustbundle-publisher \
    legacy-serviceaccount-token-cleaner namespace node-ipam node-lifecycle node-route persistentvolume-attach-detach \
    persistentvolume-binder persistentvolume-expander persistentvolume-protection persistentvolumeclaim-protection \
    pod-garbage-collector podcertificaterequest-cleaner replicaset replicationcontroller resourceclaim resourcequota \
    root-ca-certificate-publisher selinux-warning service-cidr service-lb serviceaccount serviceaccount-token \
    statefulset storage-version-migrator storageversion-garbage-collector taint-eviction token-cleaner \
    ttl-after-finished ttl validatingadmissionpolicy-status volumeattributesclass-protection";

/// Everything, by default.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    components: Option<Vec<String>>,
    controllers: Option<Vec<String>>,
    root_certificate: Option<towtank_model::Str>,
    pub(crate) scheduler: Option<Settings>,
    pub(crate) autoscaler: towtank_autoscaler::Settings,
    #[cfg(test)]
    pub(crate) extra: Option<fn() -> Box<dyn Controller>>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SelectionError {
    #[error("no {what} is named {name:?}; did you mean {nearest:?}?")]
    Unknown { what: &'static str, name: String, nearest: String },
    #[error("the component \"none\" cannot be combined with others")]
    NoneAmongOthers,
}

fn check(what: &'static str, name: &str, known: impl Iterator<Item = String>) -> Result<(), SelectionError> {
    let (nearest, _) = towtank_model::names::nearest(name, known).unwrap_or_default();
    if nearest == name { Ok(()) } else { Err(SelectionError::Unknown { what, name: name.into(), nearest }) }
}

impl Selection {
    pub fn none() -> Selection {
        Selection { components: Some(Vec::new()), ..Selection::default() }
    }

    /// The servers outside the cluster that its components will call.
    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        self.scheduler.iter().flat_map(|settings| &settings.extenders).flat_map(|extender| extender.endpoints())
    }

    /// Takes `scheduler`, `controllers`, `nodes` and `autoscaler`, or `none`.
    pub fn with_components(self, names: &[impl AsRef<str>]) -> Result<Selection, SelectionError> {
        let names: Vec<String> = names.iter().map(|name| name.as_ref().trim().to_owned()).collect();
        for name in &names {
            check("component", name, COMPONENTS.into_iter().map(String::from))?;
            if name == "none" && names.len() > 1 {
                return Err(SelectionError::NoneAmongOthers);
            }
        }
        Ok(Selection { components: Some(names), ..self })
    }

    /// Takes kube-controller-manager's list: names, `*` for all, and `-name` for all but that one.
    pub fn with_controllers(self, names: &[impl AsRef<str>]) -> Result<Selection, SelectionError> {
        let names: Vec<String> = names.iter().map(|name| name.as_ref().trim().to_owned()).collect();
        for name in names.iter().filter(|name| *name != "*") {
            let known = REAL_CONTROLLERS.split(' ').map(|stem| format!("{stem}-controller"));
            check("controller", name.strip_prefix('-').unwrap_or(name), known)?;
        }
        Ok(Selection { controllers: Some(names), ..self })
    }

    /// What kube-controller-manager's `--root-ca-file` holds.
    #[must_use]
    pub fn with_root_certificate(self, pem: &str) -> Selection {
        Selection { root_certificate: Some(pem.into()), ..self }
    }

    /// What kube-scheduler's `--config` holds.
    #[must_use]
    pub fn with_scheduler(self, settings: Settings) -> Selection {
        Selection { scheduler: Some(settings), ..self }
    }

    /// The node groups, and cluster-autoscaler's flags. It runs whenever there are groups.
    #[must_use]
    pub fn with_autoscaler(self, autoscaler: towtank_autoscaler::Settings) -> Selection {
        Selection { autoscaler, ..self }
    }

    /// `None` if the scheduler does not run.
    pub fn scheduler_settings(&self) -> Option<Settings> {
        self.has_scheduler().then(|| self.scheduler.clone().unwrap_or_default())
    }

    /// What was asked for by name and will not run, a sentence each.
    pub fn notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        if self.components.iter().flatten().any(|name| name == "autoscaler") && !self.has_autoscaler() {
            notices.push("the autoscaler has nothing to do, as there are no node groups".to_owned());
        }
        if !self.has_autoscaler() && self.autoscaler.groups.iter().any(|group| group.min < group.max) {
            notices.push("node groups stay at their first size, as the component \"autoscaler\" is off".to_owned());
        }
        if self.controllers.is_some() && !self.has_component("controllers") {
            notices.push("--controllers has no effect, as the component \"controllers\" is off".to_owned());
        }
        if self.scheduler.is_some() && !self.has_scheduler() {
            notices.push("the scheduler's settings have no effect, as the component \"scheduler\" is off".to_owned());
        }
        let built = towtank_controllers::controllers(None);
        let is_missing =
            |name: &&String| !name.starts_with(['*', '-']) && built.iter().all(|controller| controller.name() != *name);
        notices
            .extend(self.controllers.iter().flatten().filter(is_missing).map(|name| format!("{name} is not modelled")));
        notices
    }

    /// Whether no component would run.
    pub fn is_empty(&self) -> bool {
        !self.has_scheduler() && !self.has_autoscaler() && self.controllers().is_empty()
    }

    fn has_component(&self, name: &str) -> bool {
        self.components.as_ref().is_none_or(|names| names.iter().any(|listed| listed == name))
    }

    /// The first entry that names the controller decides, or else a `*`.
    fn has_controller(&self, name: &str) -> bool {
        let Some(entries) = &self.controllers else { return true };
        match entries.iter().find(|entry| entry.trim_start_matches('-') == name) {
            Some(entry) => !entry.starts_with('-'),
            None => entries.iter().any(|entry| entry == "*"),
        }
    }

    pub(crate) fn has_scheduler(&self) -> bool {
        self.has_component("scheduler")
    }

    pub(crate) fn has_autoscaler(&self) -> bool {
        self.has_component("autoscaler") && !self.autoscaler.groups.is_empty()
    }

    pub(crate) fn controllers(&self) -> Vec<Box<dyn Controller>> {
        let mut chosen = towtank_controllers::controllers(self.root_certificate.clone());
        chosen.retain(|controller| self.has_component("controllers") && self.has_controller(controller.name()));
        if self.has_component("nodes") {
            chosen.extend(towtank_controllers::simulated_nodes());
        }
        #[cfg(test)]
        chosen.extend(self.extra.map(|make| make()));
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn running(controllers: &[&str]) -> Vec<&'static str> {
        let selection = Selection::default().with_components(&["controllers"]).unwrap().with_controllers(controllers);
        selection.unwrap().controllers().iter().map(|controller| controller.name()).collect()
    }

    #[test]
    fn controllers_are_chosen_as_in_kube_controller_manager() {
        assert_eq!(running(&["garbage-collector-controller"]), ["garbage-collector-controller"]);
        let all_but_one = running(&["*", "-deployment-controller"]);
        assert!(all_but_one.contains(&"replicaset-controller") && !all_but_one.contains(&"deployment-controller"));
    }

    #[test]
    fn a_misspelt_name_gets_the_nearest() {
        let error = Selection::default().with_controllers(&["-jobs-controller"]).unwrap_err();
        assert_eq!(error.to_string(), r#"no controller is named "jobs-controller"; did you mean "job-controller"?"#);
    }

    #[test]
    fn a_real_controller_that_is_not_modelled_is_named() {
        let selection = Selection::default().with_controllers(&["node-route-controller"]).unwrap();
        assert_eq!(selection.notices(), ["node-route-controller is not modelled"]);
    }
}
