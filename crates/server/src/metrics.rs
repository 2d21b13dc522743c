//! `/metrics`, in Prometheus' text format and under Kubernetes' names where it has them.
//!
//! Requests are counted as they end. Everything else is read from its owner at each scrape.

use std::sync::atomic::Ordering;
use std::time::Duration;

use http::request::Parts;
use prometheus::core::Collector;
use prometheus::{GaugeVec, HistogramOpts, HistogramVec, IntCounterVec, Opts, Registry, TextEncoder};
use towtank_api::rest::{self, OtherPaths, Reply, RequestLabels, User};
use towtank_api::{Api, Pending};
use towtank_engine::{Activity, Engine, EventCounts, SCHEDULER_NAME};
use towtank_model::names::split_api_version;
use towtank_model::schema::facts;
use towtank_model::views::{Condition, Pod};
use towtank_model::{ApiError, Resource};

use crate::connection::Front;

const REQUEST_LABELS: [&str; 7] = ["verb", "group", "version", "resource", "subresource", "scope", "code"];

/// kube-apiserver's start at 5 ms, which nearly every request here is below.
const SECONDS: [f64; 14] = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.025, 0.05, 0.1, 0.4, 1.0, 5.0, 15.0, 60.0];

pub(crate) struct Metrics {
    requests: IntCounterVec,
    durations: HistogramVec,
}

/// What the engine knows, copied out between two of its steps.
struct EngineFigures {
    activities: Vec<Activity>,
    events: EventCounts,
    pending_pods: [(&'static str, usize); 3],
}

impl EngineFigures {
    fn read(engine: &Engine) -> EngineFigures {
        let mut pending_pods = [("active", 0), ("unschedulable", 0), ("gated", 0)];
        let pods = engine.mirror().list(&Resource::PODS, "").map(|object| object.view::<Pod>());
        for pod in pods.filter(|pod| pod.node_name().is_empty() && !pod.is_terminal()) {
            let queue = match Condition::of(pod.0, "PodScheduled") {
                _ if !pod.spec().scheduling_gates().is_empty() => 2,
                Some(condition) if condition.reason() == "Unschedulable" => 1,
                _ => 0,
            };
            pending_pods[queue].1 += 1;
        }
        EngineFigures { activities: engine.activities(), events: engine.event_counts(), pending_pods }
    }
}

impl Metrics {
    pub fn new() -> prometheus::Result<Metrics> {
        let requests = Opts::new("apiserver_request_total", "Requests answered.");
        let durations = HistogramOpts::new("apiserver_request_duration_seconds", "Time until a reply began.");
        Ok(Metrics {
            requests: IntCounterVec::new(requests, &REQUEST_LABELS)?,
            durations: HistogramVec::new(durations.buckets(SECONDS.into()), &REQUEST_LABELS[..6])?,
        })
    }

    pub fn count_request(
        &self,
        RequestLabels { verb, target }: &RequestLabels,
        code: http::StatusCode,
        took: Duration,
    ) {
        let mut labels = [*verb, "", "", "", "", "", code.as_str()];
        if let Some(target) = target {
            let (group, version) = split_api_version(&target.served.api_version);
            let scope = match (target.key.namespace.is_empty(), target.key.name.is_empty() && *verb != "POST") {
                (_, false) => "resource",
                (false, true) => "namespace",
                (true, true) => "cluster",
            };
            labels[1..6].copy_from_slice(&[group, version, target.key.resource.plural(), target.subresource, scope]);
        }
        self.requests.with_label_values(&labels).inc();
        self.durations.with_label_values(&labels[..6]).observe(took.as_secs_f64());
    }

    fn render(&self, api: &Api, engine: Option<&EngineFigures>) -> prometheus::Result<String> {
        let page = Page(Registry::new());
        page.add(self.requests.clone())?;
        page.add(self.durations.clone())?;
        page.gauges(
            "kubernetes_build_info",
            "The release that towtank answers as.",
            "git_version",
            [(facts().kubernetes_version, 1)],
        )?;
        let catalog = api.catalog();
        let stored =
            catalog.group_versions.iter().flat_map(|version| &version.resources).filter(|served| served.is_stored());
        let counts = stored.map(|served| (served.resource.as_str(), api.store().snapshot(&served.resource).count()));
        page.gauges("apiserver_storage_objects", "Objects stored.", "resource", counts)?;
        if let Some(audit) = api.audit_counts() {
            page.counters(
                "apiserver_audit_event_total",
                "Audit events made.",
                &[],
                [([], audit.events.load(Ordering::Relaxed))],
            )?;
            let lost = [("log", &audit.lost_by_log), ("webhook", &audit.lost_by_webhook)];
            let lost = lost.map(|(plugin, count)| ([plugin], count.load(Ordering::Relaxed)));
            page.counters("apiserver_audit_error_total", "Audit events lost.", &["plugin"], lost)?;
        }
        engine.map_or(Ok(()), |engine| page.add_engine(engine))?;
        TextEncoder::new().encode_to_string(&page.0.gather())
    }
}

impl OtherPaths for Front {
    fn respond<'a>(&'a self, user: &'a User, head: &'a Parts, body: &'a [u8]) -> Pending<'a, Option<Reply>> {
        if head.method != "GET" || head.uri.path() != "/metrics" {
            return self.why.respond(user, head, body);
        }
        Box::pin(async {
            let engine = match &self.why.components {
                Some(components) => components.ask(EngineFigures::read).await,
                None => None,
            };
            let page = self.metrics.render(&self.api, engine.as_ref());
            Some(page.map_or_else(|error| rest::refuse(head, &ApiError::internal(error)), rest::text_reply))
        })
    }
}

struct Page(Registry);

impl Page {
    fn add(&self, family: impl Collector + 'static) -> prometheus::Result<()> {
        self.0.register(Box::new(family))
    }

    fn gauges<'a>(
        &self,
        name: &str,
        help: &str,
        label: &str,
        rows: impl IntoIterator<Item = (&'a str, usize)>,
    ) -> prometheus::Result<()> {
        let family = GaugeVec::new(Opts::new(name, help), &[label])?;
        rows.into_iter().for_each(|(text, amount)| family.with_label_values(&[text]).set(amount as f64));
        self.add(family)
    }

    fn counters<'a, const N: usize>(
        &self,
        name: &str,
        help: &str,
        labels: &[&str; N],
        rows: impl IntoIterator<Item = ([&'a str; N], u64)>,
    ) -> prometheus::Result<()> {
        let family = IntCounterVec::new(Opts::new(name, help), labels)?;
        rows.into_iter().for_each(|(texts, count)| family.with_label_values(&texts).inc_by(count));
        self.add(family)
    }

    fn add_engine(&self, engine: &EngineFigures) -> prometheus::Result<()> {
        let EventCounts { delivered, filtered, refused, dropped } = engine.events;
        let events =
            [(["delivered"], delivered), (["filtered"], filtered), (["refused"], refused), (["dropped"], dropped)];
        self.counters(
            "towtank_events_total",
            "Events that components recorded, by what became of them.",
            &["result"],
            events,
        )?;

        let queues = || engine.activities.iter().filter(|activity| activity.name != SCHEDULER_NAME);
        self.gauges("workqueue_depth", "Keys that are due.", "name", queues().map(|queue| (queue.name, queue.depth)))?;
        let adds = queues().map(|queue| ([queue.name], queue.steps + queue.depth as u64));
        self.counters("workqueue_adds_total", "Keys that became due.", &["name"], adds)?;
        self.counters(
            "workqueue_retries_total",
            "Steps that were refused a write.",
            &["name"],
            queues().map(|queue| ([queue.name], queue.refusals)),
        )?;

        let Some(scheduler) = engine.activities.iter().find(|activity| activity.name == SCHEDULER_NAME) else {
            return Ok(());
        };
        let unschedulable = scheduler.steps.saturating_sub(scheduler.bindings + scheduler.refusals);
        let attempts =
            [("scheduled", scheduler.bindings), ("unschedulable", unschedulable), ("error", scheduler.refusals)];
        let attempts = attempts.map(|(result, count)| ([SCHEDULER_NAME, result], count));
        self.counters(
            "scheduler_schedule_attempts_total",
            "Attempts to place a Pod.",
            &["profile", "result"],
            attempts,
        )?;
        self.gauges("scheduler_pending_pods", "Pods that wait for a Node.", "queue", engine.pending_pods)
    }
}
