//! Containers: ordinary, init and ephemeral.

use towtank_model::views::Container;
use towtank_model::{Value, names};

use super::volumes::Volumes;
use super::{environment, mounts, network, probes, requirements, security};
use crate::kinds::check::{Field, Seen, formats};
use crate::kinds::pod::defaults::PROBES;

pub(super) fn check(spec: Field, volumes: &Volumes, claims: &Seen) {
    let check_common = |container: Field| check_any(container, &spec, volumes, claims);
    let grace_seconds = spec.at("terminationGracePeriodSeconds").number();
    let mut names = Seen::default();
    let containers = spec.at("containers").require();
    for container in containers.each_item() {
        check_common(container);
        container.at("name").unique_in(&mut names);
        probes::check(container, grace_seconds);
    }
    network::check_host_ports(containers.each_item());
    let starters = spec.at("initContainers");
    for container in starters.each_item() {
        check_common(container);
        container.at("name").unique_in(&mut names);
        // They run one at a time, so each is checked alone, and Kubernetes calls each the first.
        network::check_host_ports([starters.item(0).holding(container.value)].into_iter());
        check_init(container, grace_seconds);
    }
    let mut debuggers = Seen::default();
    spec.each("ephemeralContainers", |container| {
        check_common(container);
        check_ephemeral(container, &names, &mut debuggers);
    });
}

fn check_any(container: Field, spec: &Value, volumes: &Volumes, claims: &Seen) {
    container.at("name").require().must_be(names::dns_label);
    container.at("image").require();
    container.at("terminationMessagePolicy").one_of(&["File", "FallbackToLogsOnError"]);
    check_ports(container.at("ports"));
    environment::check(container);
    mounts::check(container, volumes);
    container.at("imagePullPolicy").one_of(&["Always", "IfNotPresent", "Never"]);
    requirements::check_container(container.at("resources"), claims);
    check_resize_policy(container.at("resizePolicy"), spec["restartPolicy"] == "Never");
    container.with("securityContext", |context| security::check_container(context, spec));
}

fn check_ports(ports: Field) {
    let mut names = Seen::default();
    for port in ports.each_item() {
        port.at("name").must_be(formats::port_name).unique_in(&mut names);
        port.at("containerPort").require().port_number();
        port.at("hostPort").port_number();
        port.at("protocol").protocol();
    }
}

fn check_resize_policy(policies: Field, never_restarts: bool) {
    let mut seen = Seen::default();
    for policy in policies.each_item() {
        let (resource, restart) = (&policy.value["resourceName"], &policy.value["restartPolicy"]);
        policy.holding(resource).unique_in(&mut seen);
        policies.holding(resource).require().one_of(&["cpu", "memory"]);
        policies.holding(restart).require().one_of(&["NotRequired", "RestartContainer"]);
        let rule = "must be 'NotRequired' when `restartPolicy` is 'Never'";
        policies.holding(restart).must(!never_restarts || *restart == "NotRequired", rule);
    }
}

fn check_init(container: Field, grace_seconds: i64) {
    if Container(&container).is_sidecar() {
        return probes::check(container, grace_seconds);
    }
    for name in ["lifecycle"].iter().chain(&PROBES) {
        container.at(name).forbid("may not be set for init containers without restartPolicy=Always");
    }
}

fn check_ephemeral<'v>(container: Field<'v, '_>, targets: &Seen, debuggers: &mut Seen<'v>) {
    const RULE: &str = "cannot be set for an Ephemeral Container";
    check_image_is_trimmed(container);
    let name = container.at("name");
    if targets.contains(name.text()) || !debuggers.insert(name.text()) {
        name.duplicate("");
    }
    if let Some(target) = container.given("targetContainerName").filter(|target| !targets.contains(target.text())) {
        target.not_found("");
    }
    for name in ["ports", "resources", "resizePolicy"].iter().chain(&PROBES).chain(&["lifecycle"]) {
        container.at(name).only_if(*name != "resources" || !container[*name].is_zero()).forbid(RULE);
    }
    container
        .each("volumeMounts", |mount| ["subPath", "subPathExpr"].iter().for_each(|name| mount.at(name).forbid(RULE)));
}

pub(super) fn check_image_is_trimmed(container: Field) {
    let image = container.at("image");
    image.must(image.text().trim() == image.text(), "must not have leading or trailing whitespace");
}
