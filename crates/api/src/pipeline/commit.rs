//! The last step of every write.

use std::sync::Arc;

use towtank_model::{ApiError, Key, Object, Reason, Value};
use towtank_store::{CommitError, Operation, Transaction};

use crate::catalog::Served;
use crate::{Api, Request};

/// etcd's default limit on one request.
const LARGEST_OBJECT_BYTES: usize = 3 << 19;

impl Api {
    /// The outer error refuses the request; the inner one is a lost commit, after which it may be tried again.
    pub(super) async fn commit(
        &self,
        request: &Request,
        served: &Arc<Served>,
        operation: Operation,
    ) -> Result<Result<Object, CommitError>, ApiError> {
        self.commit_with(request, served, operation, Vec::new()).await
    }

    /// `charges` follow the object, so a controller that has seen a quota's new usage has seen its cause.
    pub(super) async fn commit_with(
        &self,
        request: &Request,
        served: &Arc<Served>,
        mut operation: Operation,
        charges: Vec<Operation>,
    ) -> Result<Result<Object, CommitError>, ApiError> {
        if let Operation::Create { tree, .. } | Operation::Update { tree, .. } = &mut operation {
            match self.converter(served) {
                Some(converter) => *tree = Box::pin(converter.for_storage(tree)).await?,
                None => served.convert_for_storage(tree),
            }
            tree.share();
            if tree.weight() > LARGEST_OBJECT_BYTES {
                return Err(ApiError::new(Reason::Unknown, "etcdserver: request is too large"));
            }
        }
        if request.is_dry_run {
            return Ok(self.rehearse(operation));
        }
        if let Operation::Create { key, .. } = &operation
            && self.store().count(&key.resource) >= self.config.most_objects
        {
            let limit = self.config.most_objects;
            let cause =
                format!("the cluster holds {limit} {}, which is its limit (--max-objects-per-resource)", key.resource);
            return Err(ApiError::internal(cause));
        }
        let companions = match self.companion_operations(served, &operation)? {
            Ok(companions) => companions,
            Err(lost) => return Ok(Err(lost)),
        };
        let resource = operation.key().resource.clone();
        let mut transaction = with_claims(served, operation);
        transaction.operations.extend(charges.into_iter().chain(companions));
        Ok(match self.effects.commit(transaction).await {
            Err(CommitError::Exists(key)) if key.resource != resource => {
                Err(CommitError::Claimed(key.to_string().into()))
            }
            committed => committed.map(|mut objects| objects.swap_remove(0)),
        })
    }

    fn rehearse(&self, operation: Operation) -> Result<Object, CommitError> {
        match operation {
            Operation::Create { key, .. } if self.store().get(&key).is_some() => Err(CommitError::Exists(key)),
            Operation::Create { key, tree } => Ok(Object::new(key, 0, tree)),
            Operation::Update { current, tree } | Operation::Delete { current, last: tree } => {
                Ok(Object::new(current.key().clone(), current.revision(), tree))
            }
        }
    }
}

fn with_claims(served: &Served, operation: Operation) -> Transaction {
    let claims = |tree: &Value| served.rules.claims(tree);
    let (releases, claims) = match &operation {
        Operation::Create { tree, .. } => (Vec::new(), claims(tree)),
        Operation::Update { current, tree } => (claims(current.tree()), claims(tree)),
        Operation::Delete { current, .. } => (claims(current.tree()), Vec::new()),
    };
    Transaction { claims, releases, ..operation.into() }
}

pub(super) fn commit_error(error: CommitError) -> ApiError {
    match error {
        CommitError::Exists(key) => ApiError::already_exists(&key),
        CommitError::Stale(key) => modified(&key),
        CommitError::Claimed(_) => ApiError::new(Reason::Conflict, error.to_string()),
        CommitError::Unavailable(cause) => ApiError::internal(cause),
    }
}

pub(super) fn modified(key: &Key) -> ApiError {
    ApiError::conflict(
        key,
        "the object has been modified; please apply your changes to the latest version and try again",
    )
}

/// The writer meant an earlier object of the same name.
pub(super) fn another_uid(current: &Object, wanted: &str) -> ApiError {
    let cause = format!(
        "StorageError: invalid object, Code: 4, Key: /registry/{}, ResourceVersion: 0, AdditionalErrorMsg: Precondition failed: \
         UID in precondition: {wanted}, UID in object meta: {}",
        current.key(),
        current.uid()
    );
    ApiError::conflict(current.key(), &cause)
}
