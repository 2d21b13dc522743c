//! A definition in one of Kubernetes' own groups must say who approved it.

use towtank_cel::Url;
use towtank_model::Value;

use super::status::condition;
use crate::kinds::check::Field;

const ANNOTATION: &str = "api-approved.kubernetes.io";
const SEE: &str = "see https://github.com/kubernetes/enhancements/pull/1111";

/// The condition that tells of it, for a group that needs approval.
pub(super) fn standing(definition: &Value) -> Option<Value> {
    let group = format!(".{}", definition["spec"]["group"].text());
    let annotation = definition["metadata"]["annotations"][ANNOTATION].text();
    let is_link = Url::of_request(annotation).is_ok_and(|url| !url.host.is_empty() && !url.scheme.is_empty());
    let rule = format!("protected groups must have approval annotation {ANNOTATION:?}");
    let (reason, message) = match annotation {
        _ if !group.ends_with(".k8s.io") && !group.ends_with(".kubernetes.io") => return None,
        "" => ("MissingAnnotation", format!("{rule}, {SEE}")),
        _ if annotation.starts_with("unapproved") => ("UnapprovedAnnotation", format!("not approved: {annotation:?}")),
        _ if is_link => ("ApprovedAnnotation", format!("approved in {annotation}")),
        _ => ("InvalidAnnotation", format!("{rule} with either a URL or a reason starting with \"unapproved\", {SEE}")),
    };
    Some(condition("KubernetesAPIApprovalPolicyConformant", reason == "ApprovedAnnotation", reason, &message))
}

/// An update may leave it as wrong as it was.
pub(super) fn check(definition: Field, old: &Value) {
    let (now, before) = (standing(definition.value).unwrap_or_default(), standing(old).unwrap_or_default());
    let annotations = definition.down("metadata.annotations");
    match now["reason"].text() {
        reason if before["reason"] == reason => {}
        "MissingAnnotation" => annotations.key(ANNOTATION).required(now["message"].text()),
        "InvalidAnnotation" => annotations.key(ANNOTATION).invalid(now["message"].text()),
        _ => {}
    }
}
