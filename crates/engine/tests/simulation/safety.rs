//! What must hold after every commit. The checker keeps its own copy of the cluster and uses none of the components' rules.

use std::collections::{BTreeMap, BTreeSet};

use towtank_model::views::{Condition, DISRUPTION_TARGET, Phase, Pod};
use towtank_model::{Key, Object, Resource, Revision, Str, Value};
use towtank_store::Change;

use crate::acts::SQUATTER;
use crate::plan::Plan;

#[derive(Default)]
pub struct Checker {
    pub objects: BTreeMap<Key, Object>,
    revision: Revision,
    /// By UID, the most Pods that each ReplicaSet and Job has ever asked for at once.
    most_wanted: BTreeMap<String, i64>,
    /// The most healthy Pods since the budget was last written, which is all that its controller can have seen.
    peak_healthy: usize,
    /// How many evictions that leaves room for.
    credit: usize,
    /// The UIDs of what the Namespace held when its deletion began.
    doomed: BTreeSet<String>,
}

pub fn millicores(quantity: &Value) -> i64 {
    quantity.text().strip_suffix('m').and_then(|number| number.parse().ok()).expect("CPU is given in millicores")
}

pub fn cpu_of(pod: &Object) -> i64 {
    millicores(&pod.tree()["spec"]["containers"][0]["resources"]["requests"]["cpu"])
}

pub fn is_active(pod: &Object) -> bool {
    !pod.view::<Pod>().is_terminal() && !pod.meta().is_deleting()
}

pub fn is_healthy_web(pod: &Object) -> bool {
    pod.meta().labels().text("app") == Some("web") && pod.view::<Pod>().is_ready() && !pod.meta().is_deleting()
}

fn assert_unique<'a>(what: &str, holdings: impl Iterator<Item = (String, &'a Object)>) {
    let mut holders = BTreeMap::new();
    for (held, holder) in holdings {
        if let Some(other) = holders.insert(held.clone(), holder.key()) {
            panic!("{what} {held} is given to both {other} and {}", holder.key());
        }
    }
}

fn texts<'a>(
    object: &'a Object,
    values: impl IntoIterator<Item = &'a Value>,
) -> impl Iterator<Item = (String, &'a Object)> {
    values.into_iter().filter(|value| !value.is_zero()).map(move |value| (value.to_string(), object))
}

impl Checker {
    pub fn all(&self, resource: &Resource) -> impl Iterator<Item = &Object> + use<'_> {
        let resource = resource.clone();
        let from_first = self.objects.range(resource.key("", "")..).map(|(_, object)| object);
        from_first.take_while(move |object| *object.resource() == resource)
    }

    /// Those that hold room, an address and host IDs.
    pub fn live_pods(&self) -> impl Iterator<Item = &Object> {
        self.all(&Resource::PODS).filter(|pod| !pod.view::<Pod>().is_terminal())
    }

    pub fn active_pods_of<'a>(&'a self, owner: &'a str) -> impl Iterator<Item = &'a Object> {
        let is_owned = move |pod: &&Object| pod.meta().controller().is_some_and(|controller| controller.uid() == owner);
        self.all(&Resource::PODS).filter(is_owned).filter(|pod| is_active(pod))
    }

    /// In millicores, beside those of its Pods that `counts` picks.
    pub fn room_on(&self, node: &Object, counts: impl Fn(Pod) -> bool) -> i64 {
        let tenants = self.live_pods().filter(|pod| pod.view::<Pod>().node_name() == node.name() && counts(pod.view()));
        millicores(&node.tree()["status"]["allocatable"]["cpu"]) - tenants.map(cpu_of).sum::<i64>()
    }

    pub fn check(&mut self, transaction: &[Change], plan: &Plan) {
        for change in transaction {
            assert!(change.revision() > self.revision, "revision {} follows {}", change.revision(), self.revision);
            self.revision = change.revision();
            let held = match change.after() {
                Some(after) => self.objects.insert(change.key().clone(), after.clone()),
                None => self.objects.remove(change.key()),
            };
            assert_eq!(held.as_ref().map(Object::revision), change.before().map(Object::revision), "{}", change.key());
        }
        for change in transaction {
            match change.key().resource.plural() {
                "pods" => self.check_pod(change, plan),
                "poddisruptionbudgets" if transaction.len() == 1 => self.renew_credit(plan),
                "poddisruptionbudgets" => self.peak_healthy = self.healthy(),
                "replicasets" => self.note_wish(change.object(), "replicas"),
                "jobs" => self.note_wish(change.object(), "parallelism"),
                "services" => self.check_services(),
                "namespaces" => self.check_namespace(change),
                "nodes" => self.check_nodes(),
                "persistentvolumeclaims" => self.check_claims(),
                _ => {}
            }
        }
    }

    fn check_pod(&mut self, change: &Change, plan: &Plan) {
        let pod: Pod = change.object().view();
        self.peak_healthy = self.peak_healthy.max(self.healthy());
        let node = self.objects.get(&Resource::NODES.key("", pod.node_name()));
        if let Some(node) = node.filter(|_| change.after().is_some()) {
            let scheduled = self.room_on(node, |pod| !pod.meta().name().starts_with(SQUATTER));
            assert!(scheduled >= 0, "the scheduler has overfilled {}", node.key());
            assert!(self.room_on(node, |pod| pod.phase() == Phase::Running) >= 0, "{} runs too much", node.key());
        }
        assert_unique("the address", self.live_pods().flat_map(|pod| texts(pod, [&pod.tree()["status"]["podIP"]])));
        assert_unique("the block of", self.live_pods().filter_map(|pod| Some((host_ids(pod.view())?, pod))));
        match change.before() {
            None => self.check_new_pod(change.object(), plan),
            Some(before) => self.check_eviction(before, change.object()),
        }
    }

    fn check_new_pod(&self, pod: &Object, plan: &Plan) {
        let active = self.all(&Resource::PODS).filter(|pod| is_active(pod)).count();
        let quota = plan.pod_quota.filter(|_| self.all(&Resource::RESOURCE_QUOTAS).next().is_some());
        assert!(quota.is_none_or(|quota| active <= quota), "{} overdraws the quota", pod.key());
        let Some(owner) = pod.meta().controller().map(|owner| owner.uid()) else { return };
        let siblings = self.active_pods_of(owner).count() as i64;
        assert!(self.most_wanted.get(owner).is_none_or(|most| siblings <= *most), "{} is one too many", pod.key());
    }

    fn check_eviction(&mut self, before: &Object, after: &Object) {
        let mark = Condition::of(after.tree(), DISRUPTION_TARGET).map(Condition::reason);
        let has_budget = self.all(&Resource::POD_DISRUPTION_BUDGETS).next().is_some();
        if has_budget && is_healthy_web(before) && mark == Some("EvictionByEvictionAPI") {
            assert!(self.credit > 0, "the eviction of {} overdraws its budget", after.key());
            self.credit -= 1;
        }
    }

    fn healthy(&self) -> usize {
        self.all(&Resource::PODS).filter(|pod| is_healthy_web(pod)).count()
    }

    fn renew_credit(&mut self, plan: &Plan) {
        self.credit = self.peak_healthy.saturating_sub(plan.min_available.unwrap_or(0));
        self.peak_healthy = self.healthy();
    }

    fn note_wish(&mut self, owner: &Object, field: &str) {
        let most = self.most_wanted.entry(owner.uid().into()).or_default();
        *most = owner.tree()["spec"][field].as_int().expect(field).max(*most);
    }

    fn check_services(&self) {
        let services = || self.all(&Resource::SERVICES).map(|service| (service, &service.tree()["spec"]));
        assert_unique("the address", services().flat_map(|(service, spec)| texts(service, [&spec["clusterIP"]])));
        assert_unique(
            "the port",
            services().flat_map(|(service, spec)| texts(service, [&spec["ports"][0]["nodePort"]])),
        );
        let addresses: BTreeSet<Str> = services().map(|(_, spec)| spec["clusterIP"].to_str()).collect();
        assert_eq!(addresses, self.all(&Resource::IP_ADDRESSES).map(|address| address.name().clone()).collect());
    }

    /// As in Kubernetes, a creation that was admitted before the deletion may land after it.
    fn check_namespace(&mut self, change: &Change) {
        let mut content = self.objects.values().filter(|object| *object.namespace() == change.key().name);
        if change.after().is_none() {
            let left = content.find(|object| self.doomed.contains(object.uid()));
            assert_eq!(left.map(Object::key), None, "it outlives its Namespace");
        } else if change.before().is_some_and(|before| !before.meta().is_deleting()) {
            self.doomed = content.map(|object| object.uid().into()).collect();
        }
    }

    fn check_nodes(&self) {
        let holdings = self.all(&Resource::NODES).flat_map(|node| {
            texts(node, [&node.tree()["spec"]["podCIDR"], &node.tree()["status"]["addresses"][0]["address"]])
        });
        assert_unique("the address", holdings);
    }

    fn check_claims(&self) {
        let claims = self.all(&Resource::PERSISTENT_VOLUME_CLAIMS);
        assert_unique("the volume", claims.flat_map(|claim| texts(claim, [&claim.tree()["spec"]["volumeName"]])));
    }
}

/// All blocks have one length here, so two that overlap are equal.
fn host_ids(pod: Pod) -> Option<String> {
    let block = Condition::of(pod.0, "towtank/UserNamespace");
    let needs_one = pod.phase() == Phase::Running && pod.0["spec"]["hostUsers"].as_bool() == Some(false);
    assert!(block.is_some() || !needs_one, "{} runs without host IDs", pod.meta().name());
    Some(format!("{} on {}", block?.message(), pod.node_name()))
}
