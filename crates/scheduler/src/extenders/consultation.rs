//! What the extenders make of one attempt, from the replies that have come so far.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use towtank_model::outbound::Endpoint;
use towtank_model::{Object, Value};
use towtank_store::Mirror;

use super::Extender;
use super::wire::{self, field};
use crate::cache::Cache;
use crate::preemption::Victims;
use crate::records::{Column, Rejection, Scored};
use crate::{NodeInfo, PodInfo};

/// Extenders score from 0 to 10.
const SCORE_SCALE: i64 = 10;
/// Nothing makes them keep to that, so this bounds the sums.
const LARGEST_SCORE: i64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    NominatedNode,
    Filter,
    Prioritize,
    Preempt,
}

/// A stage, and an extender's place.
pub type Topic = (Stage, usize);
pub type Replies = BTreeMap<Topic, Result<Value, String>>;
pub type Plan<'a> = (&'a NodeInfo, Victims<'a>);

pub struct Consultation<'a> {
    pub(super) extenders: &'a [Extender],
    pub(super) replies: &'a Replies,
    pub(super) pod: &'a Object,
    pub(super) cluster: &'a Mirror,
    /// The first that has no reply yet, which voids the attempt.
    pub(super) question: OnceCell<(Topic, Endpoint, Value)>,
    /// Of a filter that cannot be ignored.
    pub(super) error: OnceCell<String>,
}

struct Refused<'a> {
    extender: usize,
    reason: Option<&'a str>,
    is_curable: bool,
}

impl<'a> Consultation<'a> {
    pub fn error(&self) -> Option<&String> {
        self.error.get()
    }

    fn interested(&self) -> impl Iterator<Item = (usize, &'a Extender)> {
        self.extenders.iter().enumerate().filter(|(_, extender)| extender.is_interested_in(self.pod.view()))
    }

    fn reply(
        &self,
        topic: Topic,
        endpoint: &Option<Endpoint>,
        question: impl FnOnce() -> Value,
    ) -> Option<Result<&'a Value, String>> {
        let (endpoint, reply) = (endpoint.as_ref()?, self.replies.get(&topic));
        if reply.is_none() {
            self.question.get_or_init(|| (topic, endpoint.clone(), question()));
        }
        Some(reply?.as_ref().map_err(String::clone))
    }

    pub fn admits_nominated(&self, node: &NodeInfo) -> bool {
        self.refusals(Stage::NominatedNode, vec![node]).is_ok_and(|refusals| refusals.is_empty())
    }

    /// Takes the nodes that extenders refuse out of a search's result. In a rejection, extenders are numbered on from
    /// the profile's `filters`. Returns the refused nodes on which an eviction might help.
    pub fn filter<'n>(
        &self,
        filters: usize,
        feasible: &mut Vec<&'n NodeInfo>,
        verdicts: &mut [i64],
        rejections: &mut Vec<Rejection>,
    ) -> Vec<&'n NodeInfo> {
        let refusals = self.refusals(Stage::Filter, feasible.clone()).unwrap_or_else(|(extender, error)| {
            let reason = Some(self.error.get_or_init(|| error).as_str());
            feasible.iter().map(|node| (node.name.as_str(), Refused { extender, reason, is_curable: false })).collect()
        });
        let (mut known, mut curable) = (BTreeMap::new(), Vec::new());
        for (node, verdict) in feasible.iter().zip(verdicts.iter_mut().filter(|verdict| **verdict == 0)) {
            let Some(&Refused { extender, reason, is_curable }) = refusals.get(node.name.as_str()) else { continue };
            let place = *known.entry((extender, reason)).or_insert_with(|| {
                let reasons = reason.into_iter().map(String::from).collect();
                rejections.push(Rejection { filter: filters + extender, reasons, nodes: 0 });
                rejections.len() - 1
            });
            rejections[place].nodes += 1;
            *verdict = place as i64 + 1;
            curable.extend(is_curable.then_some(*node));
        }
        feasible.retain(|node| !refusals.contains_key(node.name.as_str()));
        curable
    }

    /// Each extender sees what the earlier ones left. An error has the place of the one that failed.
    fn refusals<'n>(
        &self,
        stage: Stage,
        mut nodes: Vec<&'n NodeInfo>,
    ) -> Result<BTreeMap<&'n str, Refused<'a>>, (usize, String)> {
        let mut refusals = BTreeMap::new();
        for (place, extender) in self.interested() {
            if nodes.is_empty() {
                break;
            }
            let question = || wire::nodes_question(extender, self.pod, &nodes, self.cluster);
            let Some(reply) = self.reply((stage, place), &extender.filter, question) else { continue };
            let (reply, passed) = match reply.and_then(|reply| Ok((reply, passed(extender, reply, &nodes)?))) {
                Ok(outcome) => outcome,
                Err(_) if extender.is_ignorable => continue,
                Err(error) => return Err((place, error)),
            };
            for node in nodes.extract_if(.., |node| !passed.contains(node.name.as_str())) {
                let [lasting, curable] = ["FailedAndUnresolvableNodes", "FailedNodes"]
                    .map(|list| field(reply, list).get(&node.name).map(Value::text));
                let is_curable = lasting.is_none() && curable.is_some();
                refusals
                    .insert(node.name.as_str(), Refused { extender: place, reason: lasting.or(curable), is_curable });
            }
        }
        Ok(refusals)
    }

    /// An extender that fails here has no say, ignorable or not.
    pub fn scores(&self, feasible: &[&NodeInfo]) -> Vec<Scored> {
        let scored = self.interested().filter_map(|(place, extender)| {
            let question = || wire::nodes_question(extender, self.pod, feasible, self.cluster);
            let mut by_node = BTreeMap::<_, i64>::new();
            for entry in self.reply((Stage::Prioritize, place), &extender.prioritize, question)?.ok()?.items() {
                let sum = by_node.entry(field(entry, "Host").text()).or_default();
                *sum = sum.saturating_add(field(entry, "Score").as_int().unwrap_or(0));
                *sum = (*sum).clamp(-LARGEST_SCORE, LARGEST_SCORE);
            }
            let raw: Vec<_> = feasible.iter().map(|node| *by_node.get(node.name.as_str()).unwrap_or(&0)).collect();
            let scaled: Vec<_> = raw.iter().map(|score| score * SCORE_SCALE).collect();
            let (raw, normalized) = (Column::new(&raw), Some(Column::new(&scaled)));
            Some(Scored { plugin: extender.name, weight: extender.weight, raw, normalized })
        });
        scored.collect()
    }

    /// Lets each extender strike out nodes and change their victims.
    pub fn review<'n>(&self, mut plans: Vec<Plan<'n>>, cache: &'n Cache) -> Result<Vec<Plan<'n>>, String> {
        for (place, extender) in self.interested() {
            if plans.is_empty() {
                break;
            }
            let question = || wire::preemption_question(extender, self.pod, &plans, self.cluster);
            let Some(reply) = self.reply((Stage::Preempt, place), &extender.preempt, question) else { continue };
            match reply.and_then(|reply| reviewed(extender, reply, cache)) {
                Ok(reviewed) => plans = reviewed,
                Err(_) if extender.is_ignorable => {}
                Err(error) => return Err(error),
            }
        }
        Ok(plans)
    }
}

fn passed<'r>(extender: &Extender, reply: &'r Value, offered: &[&NodeInfo]) -> Result<BTreeSet<&'r str>, String> {
    let offered: BTreeSet<_> = offered.iter().map(|node| node.name.as_str()).collect();
    let (name, passed) = (extender.name, wire::passed(extender, reply));
    match passed.iter().find(|node| !offered.contains(*node)) {
        Some(node) => {
            Err(format!("extender {name:?} claims a filtered node {node:?} which is not found in the input node list"))
        }
        None => Ok(passed.into_iter().collect()),
    }
}

fn reviewed<'n>(extender: &Extender, reply: &Value, cache: &'n Cache) -> Result<Vec<Plan<'n>>, String> {
    let mut plans = Vec::new();
    for (name, victims) in field(reply, "NodeNameToMetaVictims").entries() {
        let name = name.as_str();
        let node = cache.node(name).ok_or_else(|| format!("nodeinfo not found for node name {name:?}"))?;
        let find = |victim: &Value| {
            let (extender, uid) = (extender.name, field(victim, "UID").text());
            node.pods().iter().map(|pod| &**pod).find(|pod| pod.view().meta().uid() == uid).ok_or_else(|| {
                let claim = format!("extender: {extender} claims to preempt pod (UID: &{{{uid}}}) on node: {name}");
                format!("{claim}, but the pod is not found on that node")
            })
        };
        let pods: Vec<&PodInfo> = field(victims, "Pods").items().iter().map(find).collect::<Result<_, _>>()?;
        let violations = field(victims, "NumPDBViolations").as_int().unwrap_or(0).max(0) as usize;
        if !pods.is_empty() {
            plans.push((node, Victims { pods, violations }));
        } else if !extender.is_ignorable {
            return Err(format!("expected at least one victim pod on node {name:?}"));
        }
    }
    Ok(plans)
}
