//! What must hold once the faults have stopped and time has passed.

use std::collections::BTreeSet;

use towtank_autoscaler::{Happening, NODE_GROUP_LABEL};
use towtank_engine::Engine;
use towtank_model::views::{Condition, Node, Pod};
use towtank_model::{Object, Resource, Value};

use crate::plan::Plan;
use crate::safety::{Checker, cpu_of, is_active, is_healthy_web};

fn number(value: &Value) -> usize {
    value.as_int().unwrap_or(0) as usize
}

impl Checker {
    pub fn pending_pods(&self) -> impl Iterator<Item = &Object> {
        self.live_pods().filter(|pod| pod.view::<Pod>().node_name().is_empty())
    }

    /// A Pod may stay pending only for lack of room. One that is tied to a zone or a Node is judged later.
    pub fn check_pending(&self, plan: &Plan) {
        let is_free =
            |pod: &&Object| pod.tree()["spec"]["volumes"].is_zero() && pod.tree()["spec"]["affinity"].is_zero();
        for pod in self.pending_pods().filter(is_free) {
            assert!(!plan.is_autoscaled, "no Node was added for {}", pod.key());
            let roomy = self.all(&Resource::NODES).find(|node| self.room_on(node, |_| true) >= cpu_of(pod));
            assert_eq!(roomy.map(Object::key), None, "{} is pending beside room", pod.key());
        }
        for quota in self.all(&Resource::RESOURCE_QUOTAS) {
            assert_eq!(quota.tree()["status"]["used"]["pods"].text(), self.live_pods().count().to_string());
        }
    }

    /// For a cluster that has room for everything.
    pub fn check_settled(&self) {
        let uids: BTreeSet<&str> = self.objects.values().map(Object::uid).collect();
        for object in self.objects.values().filter(|object| *object.resource() != Resource::EVENTS) {
            let key = object.key();
            assert!(!object.meta().is_deleting() || self.is_in_use(object), "{key} is still being deleted");
            assert!(object.meta().owners().all(|owner| uids.contains(owner.uid())), "{key} outlives its owner");
            if let Err(lack) = self.check_object(object) {
                panic!("{key} {lack}: {}", object.tree()["status"]);
            }
        }
    }

    /// What the components believe must be so, however far behind their feed has been and whatever writes have failed.
    pub fn check_beliefs(&self, engine: &Engine) {
        let version = |object: &Object| (object.key().clone(), object.revision());
        assert!(engine.mirror().all().map(version).eq(self.objects.values().map(version)), "the mirror is wrong");
        let account = engine.autoscaler_account().unwrap_or_default();
        for group in &account.groups {
            let is_member = |node: &&Object| node.meta().labels().text(NODE_GROUP_LABEL) == Some(&group.name);
            assert_eq!(self.all(&Resource::NODES).filter(is_member).count(), group.final_size, "{}", group.name);
        }
        let mut removed = BTreeSet::new();
        for milestone in &account.milestones {
            if let Happening::Deleted { node } | Happening::Reclaimed { node } = &milestone.what {
                assert!(removed.insert(node), "{milestone}, for the second time");
                assert!(!self.objects.contains_key(&Resource::NODES.key("", node)), "{milestone}, but it is there");
            }
        }
    }

    fn is_in_use(&self, claim: &Object) -> bool {
        let mut volumes = self.all(&Resource::PODS).flat_map(|pod| pod.view::<Pod>().spec().volumes());
        volumes.any(|volume| volume["persistentVolumeClaim"]["claimName"] == claim.name().as_str())
    }

    /// A DaemonSet's Pod can find its one Node full.
    fn is_crowded_out(&self, pod: &Object) -> bool {
        let term = &pod.tree()["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let name = term["nodeSelectorTerms"][0]["matchFields"][0]["values"][0].text();
        self.objects.get(&Resource::NODES.key("", name)).is_some_and(|node| self.room_on(node, |_| true) < cpu_of(pod))
    }

    fn check_object(&self, object: &Object) -> Result<(), &'static str> {
        let require = |holds: bool, lack| if holds { Ok(()) } else { Err(lack) };
        let (spec, status) = (&object.tree()["spec"], &object.tree()["status"]);
        let pods = || self.active_pods_of(object.uid()).count();
        let are_all = |fields: &[&str], count| fields.iter().all(|field| number(&status[*field]) == count);
        let replicas = number(&spec["replicas"]);
        match object.resource().plural() {
            "nodes" => {
                let node: Node = object.view();
                require(node.is_ready(), "is not Ready")?;
                require(node.taints().all(|taint| taint.effect() == "PreferNoSchedule"), "is still tainted")
            }
            "pods" if is_active(object) => {
                let pod: Pod = object.view();
                let has_node = self.objects.contains_key(&Resource::NODES.key("", pod.node_name()));
                require((has_node && pod.is_ready()) || self.is_crowded_out(object), "does not run")
            }
            "pods" => require(object.meta().finalizers().next().is_none(), "was never counted"),
            "deployments" => {
                require(are_all(&["replicas", "updatedReplicas", "availableReplicas"], replicas), "has not rolled out")
            }
            "replicasets" => require(pods() == replicas && are_all(&["readyReplicas"], replicas), "lacks its size"),
            "statefulsets" => require(
                pods() == replicas && are_all(&["updatedReplicas", "readyReplicas"], replicas),
                "has not rolled out",
            ),
            "daemonsets" => require(pods() == self.all(&Resource::NODES).count(), "is not on each Node once"),
            "jobs" if spec["suspend"].as_bool() == Some(true) => require(pods() == 0, "runs while suspended"),
            "jobs" => {
                require(Condition::of(object.tree(), "Complete").is_some(), "is not complete")?;
                require(are_all(&["succeeded"], number(&spec["completions"]).max(1)), "has miscounted")
            }
            "cronjobs" => require(status["active"].is_zero(), "lists a Job that has ended"),
            "poddisruptionbudgets" => require(are_all(&["currentHealthy"], self.serving().len()), "has miscounted"),
            "services" if object.name() == "web" => require(self.endpoints() == self.serving(), "has wrong endpoints"),
            _ => Ok(()),
        }
    }

    fn serving(&self) -> Vec<&str> {
        let pods = self.all(&Resource::PODS).filter(|pod| is_healthy_web(pod));
        sorted(pods.map(|pod| pod.view::<Pod>().ip()))
    }

    fn endpoints(&self) -> Vec<&str> {
        let slices = self.all(&Resource::ENDPOINT_SLICES).filter(|slice| slice.name().starts_with("web-"));
        sorted(slices.flat_map(|slice| slice.tree()["endpoints"].items()).map(|one| one["addresses"][0].text()))
    }
}

fn sorted<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut texts = Vec::from_iter(texts);
    texts.sort_unstable();
    texts
}
