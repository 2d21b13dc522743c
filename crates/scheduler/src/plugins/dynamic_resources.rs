use crate::PodInfo;
use crate::plugin::{Check, Context, Event, Filter};
use crate::plugins::Impossible;

/// Keeps a Pod with resource claims pending, since no device is ever allocated to it.
pub struct DynamicResources;

impl DynamicResources {
    pub(crate) const NAME: &str = "DynamicResources";
}

impl Filter for DynamicResources {
    fn name(&self) -> &'static str {
        DynamicResources::NAME
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, _: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        let has_claims = !pod.view().spec().0["resourceClaims"].is_zero();
        has_claims.then(|| {
            Impossible::because("the Pod has resource claims, and dynamic resource allocation is not modelled")
        })
    }

    fn heeds(&self, event: Event) -> bool {
        event.is_local()
    }

    fn could_help(&self, _: &PodInfo, _: Event) -> bool {
        false
    }
}
