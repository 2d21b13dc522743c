//! The built-in kinds whose own defaults and validation are not written yet: only their metadata is checked.

use towtank_model::{Resource, Value, names};

use super::Rules;
use Trait::{Conditional, CreatedByPut, Generation, ReturnedOnDelete};

#[derive(PartialEq)]
enum Trait {
    Generation,
    /// An update must name the `resourceVersion`.
    Conditional,
    CreatedByPut,
    ReturnedOnDelete,
}

/// A resource's plural, the format of its names, and how it differs from the plainest kind.
struct Partial(&'static str, fn(&str) -> Vec<String>, &'static [Trait]);

const PLAIN: Partial = Partial("", names::dns_subdomain, &[]);

const KINDS: &[Partial] = &[
    Partial("apiservices", names::path_segment, &[Conditional]),
    Partial("deviceclasses", names::dns_subdomain, &[Generation, ReturnedOnDelete]),
    Partial("flowschemas", names::dns_subdomain, &[Generation]),
    Partial("mutatingwebhookconfigurations", names::dns_subdomain, &[Generation, Conditional]),
    Partial("prioritylevelconfigurations", names::dns_subdomain, &[Generation]),
    Partial("resourceclaims", names::dns_subdomain, &[ReturnedOnDelete]),
    Partial("resourceclaimtemplates", names::dns_subdomain, &[ReturnedOnDelete]),
    Partial("resourceslices", names::dns_subdomain, &[Generation, ReturnedOnDelete]),
    Partial("validatingadmissionpolicies", names::dns_subdomain, &[Generation, Conditional]),
    Partial("validatingadmissionpolicybindings", names::dns_subdomain, &[Generation, Conditional]),
    Partial("validatingwebhookconfigurations", names::dns_subdomain, &[Generation, Conditional]),
];

pub(super) fn rules(resource: &Resource) -> &'static dyn Rules {
    KINDS.iter().find(|kind| kind.0 == resource.plural()).unwrap_or(&PLAIN)
}

impl Rules for Partial {
    fn is_complete(&self) -> bool {
        false
    }

    fn has_generation(&self) -> bool {
        self.2.contains(&Generation)
    }

    /// Not all of these kinds have a `spec`.
    fn is_new_generation(&self, tree: &Value, old: &Value) -> bool {
        super::custom::differs_outside_metadata(tree, old)
    }

    fn check_name(&self, name: &str) -> Vec<String> {
        self.1(name)
    }

    fn allows_unconditional_update(&self) -> bool {
        !self.2.contains(&Conditional)
    }

    fn allows_create_on_update(&self) -> bool {
        self.2.contains(&CreatedByPut)
    }

    fn returns_deleted_object(&self) -> bool {
        self.2.contains(&ReturnedOnDelete)
    }
}
