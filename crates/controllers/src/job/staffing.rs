//! Which Pods a Job starts and stops.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use towtank_model::{Object, Timestamp, Write};

use super::back_off::{BackOff, ended_at};
use super::new_pod;
use super::survey::{Survey, waits_for_termination};
use super::tracking::JobPod;
use crate::workload::first_to_delete;
use crate::{Context, namespace};

/// The most Pods that one step creates, or deletes of a running Job.
const BURST: usize = 500;

#[derive(Default)]
pub struct Staffing<'a> {
    pub created: Vec<Write>,
    pub dismissed: Vec<&'a Object>,
    /// When a back-off ends.
    pub retry_at: Option<Timestamp>,
}

impl<'a> Staffing<'a> {
    pub fn dismiss_all(survey: &Survey<'a>) -> Staffing<'a> {
        Staffing { dismissed: survey.active.iter().map(|pod| &pod.object).collect(), ..Staffing::default() }
    }

    pub fn plan(survey: &Survey<'a>, mut back_off: BackOff, context: &Context) -> Staffing<'a> {
        if survey.job.meta().is_deleting() {
            return Staffing::default();
        }
        let wanted = wanted(survey);
        let dismissed = surplus(survey, wanted);
        let lingering = if waits_for_termination(survey.spec) { &survey.terminating[..] } else { &[] };
        let vacancies = wanted.saturating_sub(survey.active.len() + lingering.len()).min(BURST);
        if !dismissed.is_empty()
            || vacancies == 0
            || namespace::is_terminating(survey.object.namespace(), context.cluster)
        {
            return Staffing { dismissed, ..Staffing::default() };
        }
        survey.ended.iter().for_each(|pod| back_off.add(pod.view()));
        match back_off.end(survey.now).filter(|_| survey.spec.backoff_limit_per_index().is_none()) {
            retry_at @ Some(_) => Staffing { retry_at, ..Staffing::default() },
            None if survey.spec.is_indexed() => fill_indexes(survey, vacancies, lingering),
            None => Staffing { created: vec![new_pod::plain(survey.object); vacancies], ..Staffing::default() },
        }
    }
}

fn wanted(survey: &Survey) -> usize {
    let wanted = match survey.spec.completions() {
        _ if survey.spec.is_suspended() => 0,
        Some(completions) => survey.spec.parallelism().min(completions - survey.succeeded),
        // A work queue is empty once a Pod has succeeded, and the others finish what they hold.
        None if survey.succeeded > 0 => return survey.active.len(),
        None => survey.spec.parallelism(),
    };
    usize::try_from(wanted).unwrap_or(0)
}

/// First the Pods that have no index of their own, then those that are missed least.
fn surplus<'a>(survey: &Survey<'a>, wanted: usize) -> Vec<&'a Object> {
    let least_missed = |pods: &[&'a JobPod], count: usize| {
        first_to_delete(pods.iter().filter_map(|pod| pod.active.as_ref()), std::iter::empty(), count, survey.now)
            .collect::<Vec<_>>()
    };
    let mut by_index: BTreeMap<Option<i64>, Vec<&JobPod>> = BTreeMap::new();
    for pod in survey.active.iter().filter(|_| survey.spec.is_indexed()) {
        by_index.entry(survey.index_of(pod)).or_default().push(pod);
    }
    let crowded = by_index.iter().map(|(index, pods)| (pods, pods.len() - usize::from(index.is_some())));
    let mut surplus: Vec<_> =
        crowded.filter(|(_, count)| *count > 0).flat_map(|(pods, count)| least_missed(pods, count)).collect();
    if survey.active.len() > wanted + surplus.len() {
        let chosen: FxHashSet<_> = surplus.iter().map(|pod| pod.name()).collect();
        let rest: Vec<_> = survey.active.iter().copied().filter(|pod| !chosen.contains(pod.object.name())).collect();
        surplus.extend(least_missed(&rest, rest.len() - wanted));
    }
    surplus.truncate(BURST);
    surplus
}

/// An index that is backing off keeps its vacancy: a later one does not take it.
fn fill_indexes<'a>(survey: &Survey, vacancies: usize, lingering: &[&JobPod]) -> Staffing<'a> {
    let held = survey.active.iter().chain(lingering).filter_map(|pod| pod.index);
    let taken = survey.succeeded_indexes.union(&survey.failed_indexes).with(held);
    let mut staffing = Staffing::default();
    for index in taken.missing(survey.spec.completions().unwrap_or(0)).take(vacancies) {
        let replaced = survey.awaiting_retry.get(&index).copied();
        let back_off = replaced.map(|pod| BackOff {
            failures: pod.earlier_failures().iter().sum::<i64>() + 1,
            failed_at: ended_at(pod.view()),
        });
        match back_off.and_then(|back_off| back_off.end(survey.now)) {
            Some(end) => staffing.retry_at = Some(staffing.retry_at.unwrap_or(end).min(end)),
            None => staffing.created.push(new_pod::indexed(survey.object, index, replaced)),
        }
    }
    staffing
}
