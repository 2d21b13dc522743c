//! A container's lifecycle hooks and probes.

use crate::kinds::check::{Alternative, Field, formats};
use crate::kinds::pod::defaults::PROBES;

const HANDLERS: &[Alternative] = &[
    ("exec", |action| _ = action.at("command").require()),
    ("httpGet", check_request),
    ("tcpSocket", |action| _ = action.at("port").port_number_or_name()),
    ("grpc", |action| _ = action.at("port").port_number()),
    ("sleep", |_| ()),
];

pub(super) fn check(container: Field, grace_seconds: i64) {
    for hook in ["postStart", "preStop"] {
        container.at("lifecycle").with(hook, |handler| check_hook(handler, grace_seconds));
    }
    for name in PROBES {
        container.with(name, |probe| check_probe(probe, name == "readinessProbe"));
    }
}

fn check_hook(handler: Field, grace_seconds: i64) {
    handler.exactly_one("handler", HANDLERS);
    let seconds = handler.at("sleep").holding(&handler["sleep"]["seconds"]);
    let rule = format_args!("must be non-negative and less than terminationGracePeriodSeconds ({grace_seconds})");
    seconds.must((0..=grace_seconds).contains(&seconds.number()), rule);
}

fn check_probe(probe: Field, is_readiness: bool) {
    probe.exactly_one("handler", HANDLERS);
    for name in ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"] {
        probe.at(name).not_negative();
    }
    let (grace, successes) = (probe.at("terminationGracePeriodSeconds"), probe.at("successThreshold"));
    grace.must(grace.number() > 0, "must be greater than 0");
    grace.must(!is_readiness, "must not be set for readinessProbes");
    successes.must(is_readiness || successes.number() == 1, "must be 1");
}

fn check_request(request: Field) {
    request.at("port").port_number_or_name();
    request.at("scheme").one_of(&["HTTP", "HTTPS"]);
    let headers = request.at("httpHeaders");
    for header in headers.items() {
        headers.holding(&header["name"]).must_be(formats::header_name);
    }
}
