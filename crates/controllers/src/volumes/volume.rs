//! The binder's next write for a volume: its phase, and what becomes of it when its claim has gone.

use towtank_model::views::storage::{BOUND_BY_CONTROLLER, Claim, Volume};
use towtank_model::{Object, Part, Value, Write};
use towtank_store::Mirror;

use super::{Binder, PROVISIONED_BY, annotation, is_external};
use crate::edit::{set_or_omit, update_if_changed};
use crate::{Event, Step};

impl Binder {
    pub(super) fn step_volume(&self, object: &Object, cluster: &Mirror) -> Step {
        let volume: Volume = object.view();
        let Some(key) = volume.claim().filter(|_| !volume.claim_uid().is_empty()) else {
            return enter(object, "Available", "");
        };
        let Some(claim) = cluster.get(&key).filter(|claim| claim.uid() == volume.claim_uid()) else {
            return if self.imported.contains(object.key()) { Step::idle() } else { reclaim(object) };
        };
        let is_disposable = annotation(object, PROVISIONED_BY).is_some() && volume.reclaim_policy() == "Delete";
        match claim.view::<Claim>().volume_name() {
            "" if volume.mode() != claim.view::<Claim>().mode() => mode_mismatch(object, claim),
            "" => Step::idle(),
            name if name == object.name() => enter(object, "Bound", ""),
            _ if is_disposable => reclaim(object),
            _ => Step::write(unbind(object)),
        }
    }
}

fn enter(volume: &Object, phase: &str, message: &str) -> Step {
    let mut tree = volume.tree().clone();
    if tree["status"]["phase"] != phase {
        tree["status"].set("phase", phase);
        set_or_omit(&mut tree["status"], "message", message);
    }
    Step::write_all(update_if_changed(volume, Part::Status, tree))
}

fn mode_mismatch(volume: &Object, claim: &Object) -> Step {
    let named = |object: &Object| format!(" {:?}", object.name());
    let event = |about, volume: &str, claim: &str| {
        let message = format!(
            "Cannot bind PersistentVolume{volume} to requested PersistentVolumeClaim{claim} due to incompatible volumeMode."
        );
        Event::warning(about, "VolumeMismatch", message)
    };
    Step { events: vec![event(volume, "", &named(claim)), event(claim, &named(volume), "")], ..Step::idle() }
}

/// A reservation that a user made stays, by name.
fn unbind(volume: &Object) -> Write {
    Write::update(volume, Part::Main, |tree| match tree["metadata"]["annotations"].remove(BOUND_BY_CONTROLLER) {
        Some(_) => tree["spec"].set("claimRef", Value::Null),
        None => tree["spec"]["claimRef"].set("uid", Value::Null),
    })
}

fn reclaim(object: &Object) -> Step {
    let (volume, spec) = (object.view::<Volume>(), &object.tree()["spec"]);
    let fail = |reason, message: &str| match volume.phase() {
        "Failed" => Step::idle(),
        _ => Step { events: vec![Event::warning(object, reason, message)], ..enter(object, "Failed", message) },
    };
    let host_path = spec["hostPath"]["path"].as_str();
    match (volume.reclaim_policy(), host_path) {
        _ if !matches!(volume.phase(), "Released" | "Failed") => enter(object, "Released", ""),
        ("Recycle", _) if host_path.is_some() || !spec["nfs"].is_null() => Step {
            events: vec![Event::normal(object, "VolumeRecycled", "Volume recycled")],
            ..Step::write(unbind(object))
        },
        ("Recycle", _) => fail("VolumeFailedRecycle", "No recycler plugin found for the volume!"),
        ("Delete", _) if is_external(object) || volume.meta().is_deleting() => Step::idle(),
        ("Delete", Some(path)) if path.split_once("/tmp/").is_some_and(|(_, rest)| !rest.is_empty()) => {
            Step::write(Write::delete(object))
        }
        ("Delete", Some(path)) => {
            fail("VolumeFailedDelete", &format!("host_path deleter only supports /tmp/.+ but received provided {path}"))
        }
        ("Delete", None) => fail(
            "VolumeFailedDelete",
            &format!(
                "error getting deleter volume plugin for volume {:?}: no deletable volume plugin matched",
                object.name()
            ),
        ),
        _ => Step::idle(),
    }
}
