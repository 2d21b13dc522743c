//! Pending Pods that have been promised a node, and hold room there against Pods of equal or lower priority.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use towtank_model::{Key, Multimap, Str};

use crate::plugin::{Check, Verdict};
use crate::{Checks, NodeInfo, PodInfo, Refusal};

#[derive(Default)]
pub struct Nominations {
    by_pod: FxHashMap<Key, Str>,
    by_node: FxHashMap<Str, BTreeMap<Key, Arc<PodInfo>>>,
}

impl Nominations {
    pub fn node_of(&self, key: &Key) -> Option<&Str> {
        self.by_pod.get(key)
    }

    #[inline]
    pub fn has_any_on(&self, node: &Str) -> bool {
        !self.by_node.is_empty() && self.by_node.contains_key(node)
    }

    pub fn on(&self, node: &str) -> impl Iterator<Item = (&Key, &Arc<PodInfo>)> + use<'_> {
        self.by_node.get(node).into_iter().flatten()
    }

    /// The Pod must have no nomination.
    pub fn add(&mut self, key: &Key, pod: Arc<PodInfo>, node: Str) {
        self.by_node.entry(node.clone()).or_default().insert(key.clone(), pod);
        self.by_pod.insert(key.clone(), node);
    }

    /// Says which node the Pod had been promised.
    pub fn remove(&mut self, key: &Key) -> Option<Str> {
        let node = self.by_pod.remove(key)?;
        self.by_node.remove_from(&node, |pods| pods.remove(key));
        Some(node)
    }
}

/// A Pod's filters, which it must pass both with the nominated Pods that it yields to and without them: they take
/// room, but may never come to satisfy its affinity.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub pod: &'a PodInfo,
    pub checks: &'a Checks<'a>,
    pub nominations: &'a Nominations,
}

impl<'a> Judge<'a> {
    /// `removed` have been taken off the node.
    #[inline]
    pub fn refusal(self, node: &NodeInfo, removed: &[&PodInfo]) -> Option<Refusal> {
        if removed.is_empty() && !self.nominations.has_any_on(&node.name) {
            return self.checks.refusal(node);
        }
        self.on_refusal(node, removed, |refusal, _, _, _| refusal)
    }

    /// A refusal in kube-scheduler's words.
    pub fn reasons(self, node: &NodeInfo, removed: &[&PodInfo]) -> Option<Vec<String>> {
        self.on_refusal(node, removed, |_, check, node, added| check.reasons_amid(node, removed, added))
    }

    /// The node with the nominated Pods that this one yields to, if there are any, and those Pods.
    pub fn crowded(self, node: &NodeInfo) -> Option<(NodeInfo, Vec<&'a PodInfo>)> {
        let is_ahead = |other: &&Arc<PodInfo>| {
            other.priority >= self.pod.priority && other.view().meta().uid() != self.pod.view().meta().uid()
        };
        let ahead: Vec<_> = self.nominations.on(&node.name).map(|(_, other)| other).filter(is_ahead).collect();
        (!ahead.is_empty()).then(|| {
            let mut crowded = node.clone();
            ahead.iter().for_each(|other| crowded.add_pod(Arc::clone(other)));
            (crowded, ahead.into_iter().map(|other| &**other).collect())
        })
    }

    fn on_refusal<T>(
        self,
        node: &NodeInfo,
        removed: &[&PodInfo],
        describe: impl Fn(Refusal, &dyn Check, &NodeInfo, &[&PodInfo]) -> T,
    ) -> Option<T> {
        let judge = |node: &NodeInfo, added: &[&PodInfo]| {
            self.checks.iter().find_map(|(filter, check)| {
                let verdict = check.check_amid(node, removed, added);
                (verdict != Verdict::Fits).then(|| describe(Refusal { filter, verdict }, check, node, added))
            })
        };
        self.crowded(node).and_then(|(crowded, added)| judge(&crowded, &added)).or_else(|| judge(node, &[]))
    }
}
