//! Where a container puts its Pod's volumes: as folders, or as block devices.

use towtank_model::Value;

use super::volumes::Volumes;
use crate::kinds::check::{Field, Seen, formats};

pub(super) fn check(container: Field, volumes: &Volumes) {
    let (mounts, devices) = (container.at("volumeMounts"), container.at("volumeDevices"));
    let (device_names, device_paths) = (column(&devices, "name"), column(&devices, "devicePath"));
    let mut paths = Seen::default();
    for mount in mounts.each_item() {
        let (name, path) = (mount.at("name"), mount.at("mountPath"));
        name.require();
        if !volumes.contains_key(name.text()) {
            name.not_found("");
        }
        path.require();
        path.must(paths.insert(path.text()), "must be unique");
        name.must(!device_names.contains(name.text()), "must not already exist in volumeDevices");
        path.must(!device_paths.contains(path.text()), "must not already exist as a path in volumeDevices");
        // Kubernetes leaves the mount's index out of the paths of its options.
        check_options(mounts.holding(mount.value), mount, &container);
    }
    if !devices.is_null() {
        check_devices(devices, &column(&mounts, "name"), &paths, volumes);
    }
}

fn column<'v>(list: &'v Value, field: &str) -> Seen<'v> {
    list.items().iter().map(|item| item[field].text()).collect()
}

fn check_options(options: Field, mount: Field, container: &Value) {
    options.at("subPath").must_be(formats::descending_path);
    mount.at("subPathExpr").must(mount["subPath"].is_null(), "subPathExpr and subPath are mutually exclusive");
    options.at("subPathExpr").must_be(formats::descending_path);
    let propagation = options.at("mountPropagation").one_of(&["Bidirectional", "HostToContainer", "None"]);
    if *propagation == "Bidirectional" && container["securityContext"]["privileged"].is_zero() {
        propagation.forbidden("Bidirectional mount propagation is available only to privileged containers");
    }
    let recursion = options.at("recursiveReadOnly").one_of(&["Disabled", "Enabled", "IfPossible"]);
    if matches!(recursion.text(), "Enabled" | "IfPossible") {
        recursion.only_if(mount["readOnly"].is_zero()).forbid("may only be specified when readOnly is true");
        let propagates = !propagation.is_null() && *propagation != "None";
        recursion.only_if(propagates).forbid("may only be specified when mountPropagation is None or not specified");
    }
}

fn check_devices(devices: Field, mount_names: &Seen, mount_paths: &Seen, volumes: &Volumes) {
    let (mut names, mut paths) = (Seen::default(), Seen::default());
    for device in devices.each_item() {
        let (name, path) = (device.at("name"), device.at("devicePath"));
        name.require().must(names.insert(name.text()), "must be unique");
        match volumes.get(name.text()) {
            Some(volume) if volume["persistentVolumeClaim"].is_null() && volume["ephemeral"].is_null() => {
                name.invalid("can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode");
            }
            Some(_) => {}
            None => name.not_found(""),
        }
        path.require();
        path.must(paths.insert(path.text()), "must be unique");
        path.must(formats::path_without_backsteps(path.text()).is_empty(), "can not contain backsteps ('..')");
        name.must(!mount_names.contains(name.text()), "must not already exist in volumeMounts");
        path.must(!mount_paths.contains(path.text()), "must not already exist as a path in volumeMounts");
    }
}
