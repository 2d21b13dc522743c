use super::Items;
use crate::{Map, Str, Timestamp, Value, view};

/// The UIDs, with commas between them, of an imported object's owners that the export left out. The garbage
/// collector takes those owners to exist.
pub const ABSENT_OWNERS_ANNOTATION: &str = "towtank/absent-owners";

view! {
    /// An object's `metadata`.
    pub struct Meta<'a> {
        name: &'a str = name,
        generate_name: &'a str = generateName,
        namespace: &'a str = namespace,
        uid: &'a str = uid,
        generation: i64 = generation,
        created_at: Timestamp = creationTimestamp,
        /// When the grace period ends, not when the deletion was asked for.
        deleted_at: Option<Timestamp> = deletionTimestamp,
        deletion_grace_seconds: Option<i64> = deletionGracePeriodSeconds,
        labels: &'a Map = labels,
        annotations: &'a Map = annotations,
        finalizers: Items<'a, &'a str> = finalizers,
        owners: Items<'a, OwnerReference<'a>> = ownerReferences,
    }

    pub struct OwnerReference<'a> {
        api_version: &'a str = apiVersion,
        kind: &'a str = kind,
        name: &'a str = name,
        uid: &'a str = uid,
        is_controller: bool = controller,
        blocks_owner_deletion: bool = blockOwnerDeletion,
    }

    /// One of `status.conditions`, of any kind.
    pub struct Condition<'a> {
        status: &'a str = status,
        reason: &'a str = reason,
        message: &'a str = message,
        changed_at: Option<Timestamp> = lastTransitionTime,
        updated_at: Option<Timestamp> = lastUpdateTime,
    }
}

impl<'a> Meta<'a> {
    pub fn is_deleting(self) -> bool {
        !self.0["deletionTimestamp"].is_null()
    }

    pub fn controller(self) -> Option<OwnerReference<'a>> {
        self.owners().find(|owner| owner.is_controller())
    }

    pub fn controller_uid(self) -> Option<Str> {
        self.controller().map(|controller| controller.0["uid"].to_str())
    }

    /// Whether the export that the object came from left out its owner of this UID.
    pub fn lacks_owner_by_import(self, uid: &str) -> bool {
        self.annotations()
            .text(ABSENT_OWNERS_ANNOTATION)
            .is_some_and(|uids| uids.split(',').any(|absent| absent == uid))
    }

    pub fn has_finalizer(self, name: &str) -> bool {
        self.finalizers().any(|finalizer| finalizer == name)
    }
}

impl<'a> Condition<'a> {
    /// The condition of this type in an object's status.
    pub fn of(tree: &'a Value, condition_type: &str) -> Option<Condition<'a>> {
        tree["status"]["conditions"].items().iter().find(|condition| condition["type"] == condition_type).map(Condition)
    }

    /// Whether the object has a condition of this type, and it is true.
    pub fn holds(tree: &Value, condition_type: &str) -> bool {
        Condition::of(tree, condition_type).is_some_and(Condition::is_true)
    }

    /// Puts `condition` in place of the one of its type, or last. Its `lastTransitionTime` becomes `now` only if its
    /// `status` is new.
    pub fn set(tree: &mut Value, mut condition: Value, now: Timestamp) {
        let conditions = tree["status"]["conditions"].items_mut();
        let earlier = conditions.iter_mut().find(|earlier| earlier["type"] == condition["type"]);
        let unchanged = earlier.as_ref().filter(|earlier| earlier["status"] == condition["status"]);
        let changed_at = unchanged.map_or_else(|| now.into(), |earlier| earlier["lastTransitionTime"].clone());
        condition.set("lastTransitionTime", changed_at);
        match earlier {
            Some(earlier) => *earlier = condition,
            None => conditions.push(condition),
        }
    }

    pub fn is_true(self) -> bool {
        self.status() == "True"
    }
}
