//! The conditions that kube-apiserver's own controllers set soon after a write, set here before it is answered.

use towtank_model::views::Condition;
use towtank_model::{ApiError, Object, Reason};

use super::candidate::Intent;
use crate::kinds::FollowUp;
use crate::{Api, Request, Target};

impl Api {
    pub(super) async fn follow_up(&self, request: &Request, target: &Target, saved: &Object) -> Result<(), ApiError> {
        if request.is_dry_run || !target.subresource.is_empty() {
            return Ok(());
        }
        let follow_ups = target.served.rules.follow_ups(saved.tree(), &self.surroundings(request, request.seed));
        for FollowUp { key, manager, condition } in follow_ups {
            let Some(current) = self.store().get(&key) else { continue };
            let mut tree = current.tree().clone();
            Condition::set(&mut tree, condition, self.now());
            if tree == *current.tree() {
                continue;
            }
            let target = self.target(key)?.with_subresource("status");
            let intent = Intent::Replace { tree, revision: Some(current.revision()) };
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
