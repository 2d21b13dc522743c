//! The many objects of a start that are known in their stored form. They go round the pipeline, at a fraction of its cost.

use rustc_hash::FxHashMap;
use towtank_model::ownership::{self, Writer};
use towtank_model::{ApiError, Resource, Timestamp, Value};
use towtank_store::{CommitError, Operation, Transaction};

use super::candidate::owns;
use crate::Api;

/// etcd takes 128 operations in a transaction.
const OBJECTS_A_COMMIT: usize = 100;

/// Objects as of a time, whole but for their UIDs and their fields' owners.
type Maker = fn(Timestamp) -> Vec<(Resource, Value)>;

impl Api {
    /// Leaves alone those that the store has.
    pub(crate) async fn store_ready_made(&self, objects: Maker) -> Result<(), ApiError> {
        let mut missing = self.creations_of_missing(objects)?;
        while !missing.is_empty() {
            let operations = missing.drain(..missing.len().min(OBJECTS_A_COMMIT)).collect();
            match self.effects.commit(Transaction { operations, ..Transaction::default() }).await {
                // Another replica is starting too.
                Err(CommitError::Exists(_)) => missing = self.creations_of_missing(objects)?,
                outcome => drop(outcome.map_err(ApiError::internal)?),
            }
        }
        Ok(())
    }

    fn creations_of_missing(&self, objects: Maker) -> Result<Vec<Operation>, ApiError> {
        let (mut operations, mut owners, now) = (Vec::new(), FxHashMap::default(), self.now());
        for (resource, mut tree) in objects(now) {
            let key = resource.key_of(&tree);
            if self.store().get(&key).is_some() {
                continue;
            }
            let target = self.target(key)?;
            // Whatever lies deeper in these kinds is owned whole.
            let fields = [&tree["metadata"]["labels"], &tree, &tree["spec"]].into_iter().flat_map(Value::entries);
            let shape: Vec<_> = fields.filter(|(_, value)| !value.is_null()).map(|(name, _)| name.clone()).collect();
            let managed = owners.entry(shape).or_insert_with(|| {
                let (manager, api_version, ty) = ("kube-apiserver", &target.served.api_version, &target.served.ty);
                let writer = Writer { manager, api_version, subresource: "", now, ty, owns: owns(&target) };
                ownership::record_update(None, &mut tree, &writer);
                let mut managed = tree["metadata"]["managedFields"].clone();
                managed.share();
                managed
            });
            let uid = self.seed.with(resource.as_str()).with(&target.key.namespace).with(&target.key.name).uid();
            tree["metadata"].set("managedFields", &*managed);
            tree["metadata"].set("uid", uid);
            operations.push(Operation::Create { key: target.key, tree });
        }
        Ok(operations)
    }
}
