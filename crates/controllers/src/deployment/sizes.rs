//! How large each of a Deployment's ReplicaSets should be next.

use towtank_model::views::Pod;
use towtank_model::{Object, Write};
use towtank_store::Mirror;

use super::revision::Revision;
use super::view::Deployment;
use crate::replica_set::ReplicaSet;

pub struct Revisions<'a> {
    pub deployment: Deployment<'a>,
    /// The one with the Deployment's present template.
    pub new: Option<Revision<'a>>,
    /// Oldest first.
    pub old: Vec<Revision<'a>>,
}

impl<'a> Revisions<'a> {
    pub fn sort(deployment: Deployment<'a>, sets: impl Iterator<Item = &'a Object>) -> Self {
        let mut old: Vec<Revision> = sets.map(Revision::of).collect();
        old.sort_by_cached_key(|revision| revision.set().meta().created_at());
        let new = old.iter().position(|revision| revision.runs(deployment.template())).map(|place| old.remove(place));
        let mut revisions = Revisions { deployment, new: None, old };
        if let Some(new) = new {
            revisions.promote(new);
        }
        revisions
    }

    pub fn promote(&mut self, mut new: Revision<'a>) {
        let highest = self.old.iter().map(Revision::number).fold(0, i64::max);
        new.promote(self.deployment, highest.saturating_add(1));
        self.new = Some(new);
    }

    pub fn all(&self) -> impl Iterator<Item = &Revision<'a>> {
        self.old.iter().chain(&self.new)
    }

    pub fn total(&self, count: impl Fn(ReplicaSet) -> i64) -> i64 {
        self.all().map(|revision| count(revision.set())).sum()
    }

    /// Whether the Deployment's `replicas` has changed since its ReplicaSets were sized.
    pub fn is_rescaled(&self) -> bool {
        let active = || self.all().filter(|revision| revision.size() > 0);
        let can_scale = !self.deployment.recreates() || active().count() == 1;
        can_scale && active().filter_map(Revision::sized_for).any(|replicas| replicas != self.deployment.replicas())
    }

    /// Follows the Deployment's `replicas` without advancing a rollout.
    pub fn scale(&mut self) {
        let (deployment, replicas, is_rescaled) = (self.deployment, self.deployment.replicas(), self.is_rescaled());
        let is_saturated = self.new.as_ref().is_some_and(|new| {
            new.size() == replicas && new.sized_for() == Some(replicas) && new.set().available() == replicas
        });
        let (mut active, mut empty): (Vec<_>, Vec<_>) =
            self.old.iter_mut().chain(&mut self.new).partition(|revision| revision.size() > 0);
        match (active.as_mut_slice(), empty.last_mut()) {
            ([], None) => {}
            ([only], _) if is_rescaled => only.size_for(deployment, replicas),
            ([only], _) | ([], Some(only)) => only.resize(deployment, replicas),
            ([old @ .., _new], _) if is_saturated => old.iter_mut().for_each(|old| old.resize(deployment, 0)),
            (several, _) if !deployment.recreates() => scale_in_proportion(deployment, several),
            _ => {}
        }
    }

    /// One move of a rolling update: the new ReplicaSet grows if it can, and otherwise the old ones shrink.
    pub fn roll(&mut self) {
        let (deployment, asked_for) = (self.deployment, self.total(|set| set.size()));
        let Some(new) = &mut self.new else { return };
        let room = (deployment.most_replicas() - asked_for).max(0);
        let size = (new.size() + room).min(deployment.replicas());
        if size != new.size() || new.stored.is_none() {
            return new.resize(deployment, size);
        }
        // Counting from sizes guards against old ReplicaSets whose status has not caught up with their last cut.
        let dispensable = asked_for - deployment.fewest_available() - (new.size() - new.set().available());
        if dispensable > 0 {
            self.shrink_old(dispensable, |set| set.size() - set.available());
            self.shrink_old(self.spare_available(), |set| set.size());
        }
    }

    /// Pods that an old ReplicaSet is about to delete are not there to spare.
    fn spare_available(&self) -> i64 {
        self.total(|set| set.available().min(set.size())) - self.deployment.fewest_available()
    }

    fn shrink_old(&mut self, mut count: i64, most: impl Fn(ReplicaSet) -> i64) {
        for old in &mut self.old {
            let cut = most(old.set()).min(count).max(0);
            old.resize(self.deployment, old.size() - cut);
            count -= cut;
        }
    }

    /// Empties the old ReplicaSets for a Recreate, and says whether their last Pod has ended.
    pub fn retire_old(&mut self, cluster: &Mirror) -> bool {
        let has_pods = |old: &Revision| {
            let mut pods = cluster.owned_by(old.set().meta().uid());
            old.size() > 0 || old.set().active() > 0 || pods.any(|pod| !pod.view::<Pod>().is_terminal())
        };
        let is_done = !self.old.iter().any(has_pods);
        self.shrink_old(i64::MAX, |set| set.size());
        is_done
    }

    /// Deletes the lowest revisions beyond the history limit, if they are empty.
    pub fn prune(&self) -> Vec<Write> {
        let mut history: Vec<&Revision> = self.old.iter().filter(|old| !old.set().meta().is_deleting()).collect();
        history.sort_by_key(|old| old.number());
        history.truncate(history.len().saturating_sub(self.deployment.history_limit().unwrap_or(usize::MAX)));
        let is_empty = |set: ReplicaSet| {
            set.size() == 0 && set.active() == 0 && set.observed_generation() >= set.meta().generation()
        };
        // Both as stored and as this step leaves it.
        let unwanted = history.into_iter().filter(|old| old.size() == 0).filter_map(|old| old.stored);
        unwanted.filter(|stored| is_empty(stored.view())).map(Write::delete).collect()
    }

    pub fn into_writes(self) -> impl Iterator<Item = Write> {
        self.new.into_iter().chain(self.old).filter_map(Revision::into_write)
    }
}

/// Shares out a change of size in mid-rollout, so that it neither hastens nor undoes the rollout. What rounding leaves
/// over goes to the largest; of equals, the newer grows first and the older shrinks first.
fn scale_in_proportion(deployment: Deployment, active: &mut [&mut Revision]) {
    let allowed = if deployment.replicas() == 0 { 0 } else { deployment.most_replicas() };
    let mut left = allowed - active.iter().map(|revision| revision.size()).sum::<i64>();
    let is_growing = left > 0;
    active.sort_by_cached_key(|revision| (revision.set().meta().created_at(), revision.name().to_owned()));
    if is_growing {
        active.reverse();
    }
    active.sort_by_key(|revision| -revision.size());
    for revision in active.iter_mut() {
        let whole = revision.share_of().filter(|whole| *whole > 0).unwrap_or(deployment.status().active());
        let fair = (revision.size() as f64 * allowed as f64 / whole.max(1) as f64).round() as i64;
        let change = match fair - revision.size() {
            _ if left == 0 || whole == 0 && allowed > 0 => 0,
            change if is_growing => change.min(left),
            change => change.max(left),
        };
        revision.size_for(deployment, revision.size() + change);
        left -= change;
    }
    active[0].size_for(deployment, (active[0].size() + left).max(0));
}
