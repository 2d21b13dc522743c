//! The objects that a start stores without the pipeline.

use std::sync::Arc;

use towtank_api::{Api, Config, Request};
use towtank_model::{Resource, Seed, Value};
use towtank_store::HistoryLimit;

use crate::client::{finish, in_memory};

#[test]
fn ready_made_objects_are_what_the_pipeline_would_store() {
    let new = || Api::new(Arc::new(in_memory(HistoryLimit::NONE)), Config::default(), Seed(1));
    let (started, empty) = (new(), new());
    finish(started.create_initial_objects()).unwrap();
    finish(started.create_default_roles()).unwrap();
    let without = |mut tree: Value, field: &str| {
        tree["metadata"].remove(field);
        tree
    };
    let roles = [Resource::CLUSTER_ROLES, Resource::CLUSTER_ROLE_BINDINGS, Resource::ROLES, Resource::ROLE_BINDINGS];
    for resource in [Resource::NAMESPACES, Resource::API_SERVICES].into_iter().chain(roles) {
        let objects = started.store().snapshot(&resource);
        assert!(objects.count() > 0, "{resource}");
        for object in objects.list("") {
            let (target, sent) = (empty.target(object.key().clone()).unwrap(), object.tree().clone());
            let mut request = Request::by_component("kube-apiserver", Seed(1));
            let stored = finish(empty.create(&mut request, &target, without(sent, "managedFields"))).unwrap();
            if resource != Resource::NAMESPACES {
                assert_eq!(without(stored.tree().clone(), "uid"), without(object.tree().clone(), "uid"));
            }
        }
    }
}
