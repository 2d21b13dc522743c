//! The removal of a Node, which goes on between scans and ends in one [`Outcome`].

use std::collections::BTreeMap;

use towtank_model::{Duration, Object, Str, Timestamp, time};
use towtank_store::Mirror;

use super::drain::{await_exit, evict, recheck};
use crate::Flags;
use crate::group::Group;
use crate::outbox::{Action, Outbox};
use crate::picture::{Member, Role, Tenant};

pub(super) const POLL: Duration = Duration::from_secs(5);

pub struct Outcome {
    pub node: Object,
    pub group: usize,
    pub is_drain: bool,
    pub ending: Ending,
}

pub enum Ending {
    Deleted,
    TaintRefused(String),
    /// Its Pods changed, or did not leave.
    Abandoned(String),
    ProviderFailed,
}

struct Deletion {
    node: Object,
    group: usize,
    is_drain: bool,
    stage: Stage,
    due: Timestamp,
}

pub(super) enum Stage {
    /// Schedulers get time to see the taint.
    Tainted,
    /// `left` are the Pods whose eviction has not been granted, and `awaited` those that must be gone afterwards.
    Evicting {
        left: Vec<Tenant>,
        awaited: Vec<Object>,
        has_just_tried: bool,
        deadline: Timestamp,
    },
    Emptying {
        awaited: Vec<Object>,
        deadline: Timestamp,
    },
    /// An annotation on the Node asks for more time.
    Delayed {
        deadline: Timestamp,
    },
    /// `leader` is the Node that opened the batch, whose luck the others share.
    Batched {
        leader: Str,
    },
    Ended(Ending),
    /// Its machine is gone, but the store has failed to delete the Node.
    Lingering,
}

pub struct Surroundings<'a> {
    pub members: &'a BTreeMap<Str, Member>,
    pub groups: &'a [Group],
    pub cluster: &'a Mirror,
    pub flags: &'a Flags,
    pub outbox: &'a mut Outbox,
    pub now: Timestamp,
}

#[derive(Default)]
pub struct Deletions(BTreeMap<Str, Deletion>);

impl Deletions {
    pub fn begin(&mut self, node: &Object, group: usize, is_drain: bool, due: Timestamp) {
        self.0
            .insert(node.name().clone(), Deletion { node: node.clone(), group, is_drain, stage: Stage::Tainted, due });
    }

    /// Keeps scans from removing it again until its deletion is repeated.
    pub fn linger(&mut self, node: Object, group: usize, due: Timestamp) {
        self.0.insert(node.name().clone(), Deletion { node, group, is_drain: false, stage: Stage::Lingering, due });
    }

    pub fn contains(&self, node: &str) -> bool {
        self.0.contains_key(node)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn count_in(&self, group: usize) -> usize {
        self.0.values().filter(|deletion| deletion.group == group).count()
    }

    pub fn draining(&self) -> impl Iterator<Item = &Str> {
        self.0.iter().filter(|(_, deletion)| deletion.is_drain).map(|(name, _)| name)
    }

    pub fn wake_at(&self) -> Option<Timestamp> {
        self.0.values().map(|deletion| deletion.due).min()
    }

    /// For a Node that has gone by other means.
    pub fn forget(&mut self, node: &str) {
        self.0.remove(node);
    }

    pub fn abort(&mut self, node: &str, ending: Ending, now: Timestamp) {
        if let Some(deletion) = self.0.get_mut(node) {
            (deletion.stage, deletion.due) = (Stage::Ended(ending), now);
        }
    }

    /// Takes note that an eviction was granted, and says whether a Pod has to move for it.
    pub fn evicted(&mut self, pod: &Object) -> bool {
        let deletion = self.0.get_mut(pod.tree()["spec"]["nodeName"].text());
        let Some(Stage::Evicting { left, .. }) = deletion.map(|deletion| &mut deletion.stage) else { return false };
        let evicted = left.extract_if(.., |tenant| tenant.object.key() == pod.key()).next();
        evicted.is_some_and(|tenant| tenant.role == Role::Ordinary && !pod.meta().is_deleting())
    }

    /// What the deletion waits for, and its deadline.
    pub fn describe(&self, node: &str) -> Option<(String, Timestamp)> {
        let deletion = self.0.get(node)?;
        Some(match &deletion.stage {
            Stage::Tainted | Stage::Ended(_) => ("node-delete-delay-after-taint".into(), deletion.due),
            Stage::Evicting { left, deadline, .. } => {
                (format!("the eviction of {}", names(left.iter().map(|pod| &pod.object))), *deadline)
            }
            Stage::Emptying { deadline, .. } => ("its evicted Pods to stop".into(), *deadline),
            Stage::Delayed { deadline } => ("a delay-deletion annotation to go".into(), *deadline),
            Stage::Lingering => ("the store to delete it".into(), deletion.due),
            Stage::Batched { .. } => ("node-deletion-batcher-interval".into(), deletion.due),
        })
    }

    /// Takes one step in each deletion that is due.
    pub fn advance(&mut self, around: &mut Surroundings) -> Vec<Outcome> {
        let due = self.0.iter().filter(|(_, deletion)| deletion.due <= around.now);
        let mut outcomes = Vec::new();
        for name in due.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            let Some(Deletion { node, group, is_drain, stage, due }) = self.0.remove(&name) else { continue };
            let member = &around.members[&name];
            // Steps count from when they were due, so that a late wall clock does not add up.
            let (stage, due) = match stage {
                Stage::Tainted => (recheck(member, is_drain, due, around), due),
                Stage::Evicting { left, awaited, has_just_tried, deadline } => {
                    evict(left, awaited, has_just_tried, deadline, due, around)
                }
                Stage::Emptying { awaited, deadline } => await_exit(awaited, deadline, due, around),
                Stage::Delayed { deadline } if due < deadline && is_delayed(member) => {
                    (Stage::Delayed { deadline }, time::after(due, POLL).min(deadline))
                }
                Stage::Delayed { .. } => self.join_batch(&name, group, due, around.flags),
                Stage::Batched { leader } => match around.groups[group].pool.fails_to_delete(&leader, due) {
                    true => (Stage::Ended(Ending::ProviderFailed), due),
                    false => (Stage::Ended(Ending::Deleted), due),
                },
                ended => (ended, due),
            };
            match stage {
                Stage::Ended(ending) => outcomes.push(Outcome { node, group, is_drain, ending }),
                Stage::Lingering => around.outbox.actions.push_back(Action::DeleteNode(node)),
                stage => drop(self.0.insert(name, Deletion { node, group, is_drain, stage, due })),
            }
        }
        outcomes
    }

    fn join_batch(&self, node: &Str, group: usize, now: Timestamp, flags: &Flags) -> (Stage, Timestamp) {
        let open = self.0.values().find_map(|other| match &other.stage {
            Stage::Batched { leader } if other.group == group && other.due > now => Some((leader, other.due)),
            _ => None,
        });
        let (leader, due) = open.unwrap_or((node, time::after(now, flags.batch_interval)));
        (Stage::Batched { leader: leader.clone() }, due)
    }
}

pub(super) fn names<'a>(pods: impl Iterator<Item = &'a Object>) -> String {
    pods.map(|pod| format!("{}/{}", pod.namespace(), pod.name())).collect::<Vec<_>>().join(", ")
}

fn is_delayed(member: &Member) -> bool {
    let mut annotations = member.node.object.meta().annotations().keys();
    annotations.any(|key| key.starts_with("delay-deletion.cluster-autoscaler.kubernetes.io/"))
}
