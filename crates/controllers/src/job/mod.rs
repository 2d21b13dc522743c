//! Runs each Job's Pods until enough have succeeded, or too many have failed.

mod back_off;
mod expiry;
mod new_pod;
mod policies;
mod staffing;
mod status;
mod survey;
mod tracking;
mod verdict;

use back_off::BackOff;
pub use expiry::FinishedJobs;
use rustc_hash::FxHashMap;
use staffing::Staffing;
use survey::Survey;
use towtank_model::views::Job;
use towtank_model::{ApiError, Key, Object, Part, Resource, Write};
use towtank_store::{Change, Mirror};
pub use tracking::FINALIZER;
use tracking::JobPod;
use verdict::Verdict;

use crate::edit::update_if_changed;
use crate::refusals::Refusals;
use crate::workload::{Claims, announce_pod};
use crate::{Context, Controller, Event, Step};

pub struct Jobs {
    claims: Claims<JobPod>,
    /// What the Pods that are no longer tracked have added up to. As in Kubernetes, a restart forgets it.
    back_offs: FxHashMap<Key, BackOff>,
    refusals: Refusals,
}

impl Default for Jobs {
    fn default() -> Self {
        let claims = Claims::new(Resource::JOBS, Resource::PODS);
        Jobs { claims, back_offs: FxHashMap::default(), refusals: Refusals::default() }
    }
}

impl Controller for Jobs {
    fn name(&self) -> &'static str {
        "job-controller"
    }

    fn notice(&mut self, change: &Change, cluster: &Mirror, due: &mut Vec<Key>) {
        self.claims.notice(change, due);
        let key = change.key();
        if key.resource == Resource::PODS {
            due.extend(change.after().filter(|pod| tracking::is_stranded(pod, cluster)).map(|_| key.clone()));
        } else if key.resource == Resource::JOBS && change.after().is_none_or(|job| job.view::<Job>().is_finished()) {
            self.back_offs.remove(key);
            self.refusals.forget(key);
            let pods = cluster.owned_by(change.object().uid()).filter(|pod| tracking::is_stranded(pod, cluster));
            due.extend(pods.map(|pod| pod.key().clone()));
        }
    }

    fn step(&mut self, key: &Key, context: &Context) -> Step {
        let Some(object) = context.cluster.get(key) else { return Step::idle() };
        if key.resource != Resource::JOBS {
            return Step::write_all(tracking::is_stranded(object, context.cluster).then(|| tracking::untrack(object)));
        }
        if object.view::<Job>().is_finished() || !is_ours(object.view()) {
            return Step::idle();
        }
        let claims = self.claims.settle(object);
        if claims.is_empty() {
            self.run(object, context)
        } else {
            Step::write_all(claims.into_iter().map(tracking::follow_claim))
        }
    }

    fn written(&mut self, key: &Key, write: &Write, outcome: &Result<Object, ApiError>) {
        self.refusals.record(key, write, outcome);
        if let (Write::Update { current, .. }, Ok(_)) = (write, outcome)
            && key.resource == Resource::JOBS
            && *current.resource() == Resource::PODS
            && tracking::is_tracked(current)
        {
            self.back_offs.entry(key.clone()).or_default().add(current.view());
        }
    }

    fn announce(
        &self,
        key: &Key,
        write: &Write,
        outcome: &Result<Object, ApiError>,
        cluster: &Mirror,
    ) -> Option<Event> {
        match write {
            Write::Update { current, part: Part::Status, .. } => {
                status::announce(current.view(), outcome.as_ref().ok()?)
            }
            _ => announce_pod(key, write, outcome, cluster),
        }
    }
}

impl Jobs {
    /// The status goes first, so that no Pod loses its finalizer before it is written down.
    fn run(&self, job: &Object, context: &Context) -> Step {
        let survey = Survey::take(job, self.claims.members(job), context.now);
        let verdict = Verdict::reach(&survey);
        let staffing = match verdict {
            Some(_) => Staffing::dismiss_all(&survey),
            None => Staffing::plan(&survey, self.back_offs.get(job.key()).copied().unwrap_or_default(), context),
        };
        let verdict = verdict.or_else(|| Verdict::on_completions(&survey, &staffing));
        let released = survey.releasable(verdict.is_some());
        // The status counts on the step's other writes, unless the last ones were refused.
        let nothing = Staffing::default();
        let expected = if self.refusals.get(job.key()).is_some() { &nothing } else { &staffing };
        let tree = status::report(&survey, expected, &released, verdict.as_ref());

        let events = status::surplus_warning(job, Job(&tree)).into_iter().collect();
        let deadline = survey.deadline().filter(|_| verdict.is_none());
        let mut writes = Vec::from_iter(update_if_changed(job, Part::Status, tree));
        writes.extend(released.iter().map(|pod| tracking::untrack(&pod.object)));
        for pod in staffing.dismissed {
            // A Pod that a running Job gives up is no failure, so it goes uncounted.
            writes.extend((verdict.is_none() && tracking::is_tracked(pod)).then(|| tracking::untrack(pod)));
            writes.push(Write::delete(pod));
        }
        writes.extend(staffing.created);
        Step { writes, wake_at: deadline.into_iter().chain(staffing.retry_at).min(), events }
    }
}

fn is_ours(job: Job) -> bool {
    job.spec().managed_by().is_none_or(|manager| manager == "kubernetes.io/job-controller")
}
