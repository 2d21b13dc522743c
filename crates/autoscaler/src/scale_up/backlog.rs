//! Which pending Pods need a new Node.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use towtank_model::{Key, Str, Timestamp, time};

use super::Hindrance;
use crate::picture::{Applicant, Role};
use crate::scan::Scan;

/// Beyond this, a controller's Pods are not worth comparing.
const MOST_CLASSES_A_CONTROLLER: usize = 10;

/// What a scan made of a pending Pod.
#[derive(Clone)]
pub enum Outlook {
    /// The Node may be one that is yet to come.
    Fits(Str),
    Nominated(Str),
    Daemon,
    TooNew {
        until: Timestamp,
    },
    ClusterFull,
    /// It could have a Node, but only one choice is made in each scan.
    Waiting,
    /// Each group, and why it does not grow.
    Hindered(Arc<[(Str, Hindrance)]>),
}

pub type Outlooks = FxHashMap<Key, Outlook>;

/// Pods that the filters cannot tell apart. It is never empty.
pub type Class<'a> = Vec<&'a Applicant>;

/// Each class stands where its first Pod did.
fn classify<'a>(pods: impl Iterator<Item = &'a Applicant>) -> Vec<Class<'a>> {
    let (mut classes, mut places) = (Vec::<Class>::new(), FxHashMap::<&Str, Vec<usize>>::default());
    for pod in pods {
        let known = pod.controller.as_ref().map(|controller| places.entry(controller).or_default());
        match known.iter().flat_map(|known| known.iter()).find(|place| classes[**place][0].shape == pod.shape) {
            Some(place) => classes[*place].push(pod),
            None => {
                known
                    .into_iter()
                    .filter(|known| known.len() < MOST_CLASSES_A_CONTROLLER)
                    .for_each(|known| known.push(classes.len()));
                classes.push(vec![pod]);
            }
        }
    }
    classes
}

impl Scan<'_> {
    /// Finds room for what Pods it can, on Nodes that exist or are coming, and returns those that are left and old enough.
    pub fn backlog<'a>(&mut self, pods: impl Iterator<Item = &'a Applicant>, earlier: &Outlooks) -> Vec<Class<'a>> {
        let pods: Vec<&Applicant> = pods.filter(|pod| !self.honour_nomination(pod)).collect();
        if pods.is_empty() {
            return Vec::new();
        }
        let mut classes = classify(pods.into_iter());
        // Large Pods first, so that a packing that the estimator found is found again.
        classes.sort_by_key(|class| {
            let pod = &class[0].tenant.info;
            Reverse((pod.priority, pod.requests.cpu, pod.requests.memory))
        });
        let nodes: Vec<Str> = self.members.keys().chain(&self.found.machines).cloned().collect();
        for class in &mut classes {
            let (mut cursor, mut nodes) = (0, nodes.as_slice());
            class.retain(|pod| {
                let key = pod.tenant.object.key();
                let hint = if let Some(Outlook::Fits(node)) = earlier.get(key) { Some(node) } else { None };
                let Some(node) = self.trial.settle(&pod.tenant, hint, nodes, &mut cursor) else {
                    // What one replica did not find, the next will not.
                    (cursor, nodes) = (0, &[]);
                    return self.needs_node(pod);
                };
                self.found.guests.entry(node.clone()).or_default().push(pod.tenant.clone());
                self.foresee(pod, Outlook::Fits(node));
                false
            });
        }
        classes.retain(|class| !class.is_empty());
        classes
    }

    pub(super) fn foresee(&mut self, pod: &Applicant, outlook: Outlook) {
        self.found.outlooks.insert(pod.tenant.object.key().clone(), outlook);
    }

    /// A Pod that waits for its victims to leave already has a Node.
    fn honour_nomination(&mut self, pod: &Applicant) -> bool {
        let Applicant { tenant, .. } = pod;
        let node = tenant.object.tree()["status"]["nominatedNodeName"].to_str();
        let is_nominated = tenant.info.view().node_name().is_empty() && self.members.contains_key(&node);
        if is_nominated {
            self.trial.scratch.place(tenant.object.key(), tenant.info.clone(), node.clone());
            self.found.guests.entry(node.clone()).or_default().push(tenant.clone());
            self.foresee(pod, Outlook::Nominated(node));
        }
        is_nominated
    }

    fn needs_node(&mut self, pod: &Applicant) -> bool {
        let delay = pod.delay.max(self.flags.new_pod_delay);
        let outlook = if pod.tenant.role == Role::Daemon {
            Outlook::Daemon
        } else if self.clock.has_outlasted(pod.created_at, delay) {
            Outlook::Waiting
        } else {
            Outlook::TooNew { until: self.grid.after(time::after(pod.created_at, delay)) }
        };
        let needs_node = matches!(outlook, Outlook::Waiting);
        self.foresee(pod, outlook);
        needs_node
    }
}
