//! What a CertificateSigningRequest must satisfy.

use towtank_model::{Part, Value, names};

use super::{DECISIONS, conditions_of, pem};
use crate::kinds::check::{Field, Seen};

const USAGES: &[&str] = &[
    "any",
    "cert sign",
    "client auth",
    "code signing",
    "content commitment",
    "crl sign",
    "data encipherment",
    "decipher only",
    "digital signature",
    "email protection",
    "encipher only",
    "ipsec end system",
    "ipsec tunnel",
    "ipsec user",
    "key agreement",
    "key encipherment",
    "microsoft sgc",
    "netscape sgc",
    "ocsp signing",
    "s/mime",
    "server auth",
    "signing",
    "timestamping",
];

pub(super) fn check_spec(spec: Field) {
    if let Err(complaint) = pem::check_request(&spec["request"]) {
        spec.at("request").invalid(complaint);
    }
    let (usages, mut seen) = (spec.at("usages").require(), Seen::default());
    usages.each_item().for_each(|usage| _ = usage.one_of(USAGES));
    usages.each_item().for_each(|usage| _ = usage.unique_in(&mut seen));
    let signer = spec.at("signerName").require();
    signer.must(*signer != "kubernetes.io/legacy-unknown", "the legacy signerName is not allowed via this API version");
    check_signer(signer);
    let duration = spec.at("expirationSeconds");
    duration.must(duration.number() >= 600, "may not specify a duration less than 600 seconds (10 minutes)");
}

fn check_signer(signer: Field) {
    let Some((domain, path)) = signer.text().split_once('/').filter(|(_, path)| !path.contains('/')) else {
        signer.must(false, "must be a fully qualified domain and path of the form 'example.com/signer-name'");
        return;
    };
    let check_labels = |part: &str, format: fn(&str) -> Vec<String>| {
        if let Some(label) = part.split('.').find(|label| !format(label).is_empty()) {
            for complaint in format(label) {
                signer.holding(&part.into()).invalid(format_args!("validating label {label:?}: {complaint}"));
            }
        }
    };
    if domain.len() > 253 {
        signer.too_long(253);
    }
    check_labels(domain, names::dns_label);
    let rule = "should be a domain with at least two segments separated by dots";
    signer.holding(&domain.into()).must(domain.contains('.'), rule);
    check_labels(path, names::dns_subdomain);
    signer.at_most_bytes(571);
}

pub(super) fn check_status(object: Field, old: &Value, part: Part) {
    let (conditions, certificate) = (object.down("status.conditions"), object.down("status.certificate"));
    check_conditions(conditions.if_changed(&old["status"]["conditions"]));
    let is_new = *certificate != old["status"]["certificate"];
    if is_new
        && !certificate.is_null()
        && let Err(complaint) = pem::check_certificates(&certificate)
    {
        certificate.holding(&"<certificate data>".into()).invalid(complaint);
    }
    let growth = |ty: &str| conditions_of(&object, ty).count().cmp(&conditions_of(old, ty).count());
    for ty in DECISIONS.iter().chain(&["Failed"]).filter(|ty| growth(ty).is_lt()) {
        conditions.forbidden(format_args!("updates may not remove a condition of type {ty:?}"));
    }
    for ty in DECISIONS.iter().filter(|ty| part != Part::Approval && growth(ty).is_gt()) {
        conditions.forbidden(format_args!("updates may not add a condition of type {ty:?}"));
    }
    if is_new && !old["status"]["certificate"].is_null() {
        certificate.forbidden("updates may not modify existing certificate content");
    }
}

fn check_conditions(conditions: Field) {
    let mut seen = Seen::default();
    for condition in conditions.each_item() {
        let ty = condition.at("type");
        ty.require();
        let is_final = DECISIONS.contains(&ty.text()) || *ty == "Failed";
        condition.at("status").require().one_of(if is_final { &["True"] } else { &["False", "True", "Unknown"] });
        let contradicts = |other: &&str| *ty != *other && seen.contains(other);
        if DECISIONS.contains(&ty.text()) && DECISIONS.iter().any(contradicts) {
            conditions.holding(&ty).invalid("Approved and Denied conditions are mutually exclusive");
        }
        ty.unique_in(&mut seen);
    }
}
