//! Services.

mod addresses;
mod defaults;
mod families;
mod load_balancer;
mod node_ports;
mod pool;
mod ranges;
mod row;
mod validation;
mod warnings;

use std::borrow::Cow;

pub(super) use load_balancer::warn_of_balancer;
pub use ranges::{NodePortRange, ServiceRanges};
use towtank_model::{ApiError, Part, Resource, Str, Timestamp, Value, names, value};

use super::check::{Field, faults_of};
use super::{Column, Rules, Surroundings, table};

pub(super) struct Services;

impl Rules for Services {
    fn set_defaults(&self, tree: &mut Value, _: Option<&Value>) {
        defaults::set_defaults(tree);
    }

    fn prepare_create(&self, tree: &mut Value, surroundings: &Surroundings) -> Result<(), ApiError> {
        allocate(tree, &Value::Null, surroundings)
    }

    fn prepare_update(&self, tree: &mut Value, old: &Value, part: Part, around: &Surroundings) -> Result<(), ApiError> {
        if part != Part::Main {
            return Ok(());
        }
        allocate(tree, &old["spec"], around)?;
        tree.edit("spec", |spec| defaults::drop_fields_of_old_type(spec, &old["spec"]));
        if !Spec(&tree["spec"]).is_load_balancer() {
            tree.edit("status", |status| status.set("loadBalancer", value!({})));
        }
        Ok(())
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        names::dns_1035_label(name)
    }

    fn claims(&self, tree: &Value) -> Vec<Str> {
        let spec = &tree["spec"];
        let mut ports: Vec<u32> =
            Spec(spec).node_ports().chain(pool::port_number(&spec["healthCheckNodePort"])).collect();
        ports.sort_unstable();
        ports.dedup();
        let addresses = addresses::held(spec).into_iter().map(pool::address_claim);
        ports.into_iter().map(pool::port_claim).chain(addresses).collect()
    }

    fn companions(&self, tree: &Value) -> Vec<(Resource, Value)> {
        let record = |address| (Resource::IP_ADDRESSES, addresses::record(tree, address));
        addresses::held(&tree["spec"]).into_iter().map(record).collect()
    }

    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn returns_deleted_object(&self) -> bool {
        true
    }

    fn check(&self, object: Field, old: &Value) {
        validation::check(object, old);
    }

    fn check_status(&self, object: Field, old: &Value) {
        load_balancer::check_status(object, old);
    }

    fn warn(&self, object: Field, _: &Value) {
        warnings::warn(object);
    }

    fn warn_of_status(&self, object: Field, _: &Value) {
        warn_of_balancer(object);
    }

    fn selectable_field<'a>(&self, tree: &'a Value, field: &str) -> Option<Cow<'a, str>> {
        table::select(tree, field, &["spec.clusterIP", "spec.type"])
    }

    fn columns(&self) -> &'static [Column] {
        row::COLUMNS
    }

    fn row(&self, tree: &Value, now: Timestamp) -> Value {
        row::row(tree, now)
    }
}

/// `old` is the stored spec, or null.
fn allocate(service: &mut Value, old: &Value, surroundings: &Surroundings) -> Result<(), ApiError> {
    addresses::carry_over(&mut service["spec"], old);
    node_ports::carry_over(&mut service["spec"], old);
    addresses::allocate(service, old, surroundings)?;
    node_ports::allocate(service, old, surroundings)
}

/// Allocation refuses a Service on its own, before the rest of it is validated.
fn refuse(service: &Value, check: impl FnOnce(Field)) -> Result<(), ApiError> {
    match &faults_of(service, |service| check(service.at("spec")))[..] {
        [] => Ok(()),
        faults => Err(ApiError::invalid("", "Service", service["metadata"]["name"].text(), faults)),
    }
}

/// What a Service's type implies. A null spec has and needs nothing.
#[derive(Clone, Copy)]
struct Spec<'a>(&'a Value);

impl Spec<'_> {
    fn has_cluster_ip(self) -> bool {
        !self.0.is_null() && self.0["type"] != "ExternalName"
    }

    fn is_headless(self) -> bool {
        self.0["clusterIP"] == "None"
    }

    fn is_load_balancer(self) -> bool {
        self.0["type"] == "LoadBalancer"
    }

    fn has_node_ports(self) -> bool {
        self.is_load_balancer() || self.0["type"] == "NodePort"
    }

    fn allocates_node_ports(self) -> bool {
        self.0["type"] == "NodePort" || self.is_load_balancer() && !self.0["allocateLoadBalancerNodePorts"].is_zero()
    }

    fn is_reachable_from_outside(self) -> bool {
        self.has_node_ports() || self.0["type"] == "ClusterIP" && !self.0["externalIPs"].is_zero()
    }

    fn needs_health_check(self) -> bool {
        self.is_load_balancer() && self.0["externalTrafficPolicy"] == "Local"
    }

    fn node_ports(self) -> impl Iterator<Item = u32> {
        self.0["ports"].items().iter().filter_map(|port| pool::port_number(&port["nodePort"]))
    }
}
