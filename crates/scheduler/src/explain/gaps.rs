//! What a Pod can ask for that no plugin handles.

use towtank_model::views::Pod;

/// The things in this Pod's spec that kube-scheduler acts on and towtank does not.
pub fn not_modelled(pod: Pod) -> Vec<&'static str> {
    Vec::from_iter((!pod.spec().0["resourceClaims"].is_zero()).then_some("resource claims"))
}
