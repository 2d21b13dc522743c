//! The conditions that kube-apiserver's own controllers set soon after a write, set here before it is answered.

use towtank_model::views::Condition;
use towtank_model::{ApiError, Object, Reason, Revision, Value, value};

use super::candidate::{Intent, Patch};
use crate::kinds::FollowUp;
use crate::{Api, Request, Target};

impl Api {
    pub(super) async fn follow_up(&self, request: &Request, target: &Target, saved: &Object) -> Result<(), ApiError> {
        if request.is_dry_run || !target.subresource.is_empty() {
            return Ok(());
        }
        let follow_ups = target.served.rules.follow_ups(saved.tree(), &self.surroundings(request, request.seed));
        for FollowUp { key, manager, is_applied, condition } in follow_ups {
            let Some(current) = self.store().get(&key) else { continue };
            let mut tree = current.tree().clone();
            let condition_type = condition["type"].clone();
            Condition::set(&mut tree, condition, self.now());
            if tree == *current.tree() {
                continue;
            }
            let target = self.target(key)?.with_subresource("status");
            let intent = match is_applied {
                true => applying(&tree, &condition_type, current.revision()),
                false => Intent::Replace { tree, revision: Some(current.revision()) },
            };
            self.save_own(&mut Request::by_component(manager, request.seed), &target, intent).await?;
        }
        Ok(())
    }

    /// Gives way to a later writer, who comes here too.
    pub(super) async fn save_own(
        &self,
        request: &mut Request,
        target: &Target,
        intent: Intent,
    ) -> Result<(), ApiError> {
        match self.save_until_committed(request, target, intent).await {
            Err(error) if !matches!(error.reason, Reason::Conflict | Reason::NotFound) => Err(error),
            _ => Ok(()),
        }
    }
}

/// A forced apply of one of the tree's conditions.
fn applying(tree: &Value, condition_type: &Value, revision: Revision) -> Intent {
    let conditions = tree["status"]["conditions"].items().iter();
    let own: Value = conditions.filter(|condition| condition["type"] == *condition_type).cloned().collect();
    let config = value!({
        "apiVersion": &tree["apiVersion"],
        "kind": &tree["kind"],
        "metadata": {"name": &tree["metadata"]["name"], "resourceVersion": revision.to_string()},
        "status": {"conditions": own}
    });
    Intent::Patch(Patch::Apply { config, force: true })
}
