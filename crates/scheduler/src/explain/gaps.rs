//! What a Pod can ask for that no plugin handles.

use towtank_model::views::Pod;

/// The things in this Pod's spec that kube-scheduler acts on and towtank does not.
pub fn not_modelled(pod: Pod) -> Vec<&'static str> {
    let spec = pod.spec();
    let has_volume =
        |kinds: &[&str]| spec.volumes().iter().any(|volume| kinds.iter().any(|kind| !volume[*kind].is_null()));
    let uses = [
        ("volume claims", has_volume(&["persistentVolumeClaim", "ephemeral"])),
        ("attached disks", has_volume(&["awsElasticBlockStore", "azureDisk", "gcePersistentDisk", "iscsi", "rbd"])),
        ("resource claims", !spec.0["resourceClaims"].is_zero()),
    ];
    uses.into_iter().filter_map(|(feature, is_used)| is_used.then_some(feature)).collect()
}
