//! The three plugins about CertificateSigningRequests: who may approve one, who may sign one, and for whom.

use towtank_model::{ApiError, Part, Resource, Value};

use super::{Action, Attributes, Plugin};
use crate::Request;
use crate::kinds::requested_groups;

const REQUESTS: Resource = Resource::CERTIFICATE_SIGNING_REQUESTS;

pub(super) struct CertificateApproval;

impl Plugin for CertificateApproval {
    fn validate(&self, attributes: &Attributes, tree: &Value, _: &mut Request) -> Result<(), ApiError> {
        match attributes.action {
            Action::Update { part: Part::Approval, .. } => require_right(attributes, tree, "approve"),
            _ => Ok(()),
        }
    }
}

pub(super) struct CertificateSigning;

impl Plugin for CertificateSigning {
    fn validate(&self, attributes: &Attributes, tree: &Value, _: &mut Request) -> Result<(), ApiError> {
        match attributes.action {
            Action::Update { old, part: Part::Status }
                if attributes.key.resource == REQUESTS && old["status"] != tree["status"] =>
            {
                require_right(attributes, tree, "sign")
            }
            _ => Ok(()),
        }
    }
}

fn require_right(attributes: &Attributes, tree: &Value, verb: &str) -> Result<(), ApiError> {
    let signer = &tree["spec"]["signerName"];
    let domain = signer.text().split('/').next().unwrap_or_default();
    let (signers, user) = (Resource::new("signers", REQUESTS.group()), &attributes.surroundings.user);
    if [signer.text(), &format!("{domain}/*")]
        .iter()
        .any(|name| attributes.api.require(user, verb, &signers.key("", name)).is_ok())
    {
        return Ok(());
    }
    Err(attributes.forbid(tree, &format!("user not permitted to {verb} requests with signerName {signer}")))
}

pub(super) struct CertificateSubjectRestriction;

impl Plugin for CertificateSubjectRestriction {
    fn validate(&self, attributes: &Attributes, tree: &Value, _: &mut Request) -> Result<(), ApiError> {
        const SIGNER: &str = "kubernetes.io/kube-apiserver-client";
        if attributes.creates(&REQUESTS)
            && tree["spec"]["signerName"] == SIGNER
            && requested_groups(&tree["spec"]["request"]).iter().any(|group| group == "system:masters")
        {
            let cause = format!("use of {SIGNER} signer with system:masters group is not allowed");
            return Err(attributes.forbid(tree, &cause));
        }
        Ok(())
    }
}
