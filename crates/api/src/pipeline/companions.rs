//! Objects that come and go in another's commits, as a Service's IPAddresses do.

use towtank_model::ownership::{self, Owns, Writer};
use towtank_model::views::Meta;
use towtank_model::{ApiError, Key, Object, Seed, Value};
use towtank_store::{CommitError, Operation};

use crate::Api;
use crate::catalog::Served;

impl Api {
    /// What must be written together with `operation`. The inner error says that another holds a companion's name.
    pub(super) fn companion_operations(
        &self,
        served: &Served,
        operation: &Operation,
    ) -> Result<Result<Vec<Operation>, CommitError>, ApiError> {
        let (before, after) = match operation {
            Operation::Create { tree, .. } => (None, Some(tree)),
            Operation::Update { current, tree } => (Some(current.tree()), Some(tree)),
            Operation::Delete { current, .. } => (Some(current.tree()), None),
        };
        let [had, has] = [before, after].map(|tree| tree.map(|tree| served.rules.companions(tree)).unwrap_or_default());
        let mut operations = Vec::new();
        for (resource, tree) in had.iter().filter(|companion| !has.contains(companion)) {
            let own = self.store().get(&resource.key_of(tree)).filter(|stored| is_same_companion(stored, tree));
            operations.extend(own.map(|current| Operation::Delete { last: current.tree().clone(), current }));
        }
        for companion @ (resource, tree) in &has {
            let key = resource.key_of(tree);
            match self.store().get(&key) {
                None => operations.push(self.create_companion(key, tree.clone(), operation)?),
                Some(stored) if is_same_companion(&stored, tree) || had.contains(companion) => {}
                Some(_) => return Ok(Err(CommitError::Claimed(key.to_string().into()))),
            }
        }
        Ok(Ok(operations))
    }

    fn create_companion(&self, key: Key, mut tree: Value, beside: &Operation) -> Result<Operation, ApiError> {
        // One that comes with an imported object is as old as that object.
        let (owner, now) = match beside {
            Operation::Create { tree, .. } => (&tree["metadata"], Meta(&tree["metadata"]).created_at()),
            Operation::Update { tree, .. } | Operation::Delete { last: tree, .. } => (&tree["metadata"], self.now()),
        };
        let target = self.target(key.clone())?;
        let (api_version, kind, ty) = target.body_type();
        tree.set("apiVersion", api_version);
        tree.set("kind", kind);
        let writer =
            Writer { manager: "kube-apiserver", api_version, subresource: "", now, ty, owns: Owns::Everything };
        ownership::record_update(None, &mut tree, &writer);
        tree["metadata"].set("uid", Seed(0).with(owner["uid"].text()).with(&key.name).uid());
        tree["metadata"].set("creationTimestamp", now);
        Ok(Operation::Create { key, tree })
    }
}

/// Clients may label a companion, and it stays the same one.
fn is_same_companion(stored: &Object, wanted: &Value) -> bool {
    stored.tree()["spec"] == wanted["spec"]
}
