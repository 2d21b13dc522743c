//! Plays one script on one control plane.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use http::Method;
use towtank_model::codec::json;
use towtank_model::{Value, value};
use towtank_suites::kubelet::{PodState, final_deletion, is_stopping};
use towtank_suites::{APPLY_PATCH, JSON, MERGE_PATCH, Reply, STRATEGIC_PATCH};

use crate::api::{Api, outcome};
use crate::command::{Command, Target};
use crate::mask::Mask;
use crate::placeholders;
use crate::script::{Script, Step, documents};
use crate::transcript::{Transcript, compare};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How long the expected output must stay, so that a state that is only passed through does not count.
const HOLD: Duration = Duration::from_millis(150);

pub struct Player<'a> {
    api: &'a Api,
    script: &'a Script,
    patience: Duration,
    mask: Mask,
    has_nodes: bool,
    /// The output that the present step should have, unless this is a recording.
    expected: Option<Vec<String>>,
    cluster_objects: Vec<String>,
}

impl<'a> Player<'a> {
    pub fn new(api: &'a Api, script: &'a Script, patience: Duration) -> Self {
        let (mask, has_nodes) = (Mask::new(&script.text), script.has_nodes());
        Self { api, script, patience, mask, has_nodes, expected: None, cluster_objects: Vec::new() }
    }

    pub fn check(&mut self, transcript: &Transcript) -> Result<()> {
        self.create_namespace()?;
        for (step, expected) in self.script.steps.iter().zip(&transcript.0) {
            self.expected = Some(expected.clone());
            self.play(step).and_then(|output| compare(expected, &output)).with_context(|| place_of(step))?;
        }
        Ok(())
    }

    pub fn record(&mut self) -> Result<Transcript> {
        self.create_namespace()?;
        let outputs = self.script.steps.iter().map(|step| self.play(step).with_context(|| place_of(step)));
        Ok(Transcript(outputs.collect::<Result<_>>()?))
    }

    /// The paths of the cluster-scoped objects that it made.
    pub fn into_cluster_objects(self) -> Vec<String> {
        self.cluster_objects
    }

    fn create_namespace(&mut self) -> Result<()> {
        let namespace =
            value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.script.name.as_str()}});
        let outcome = self.submit(&namespace, Method::POST)?;
        ensure!(outcome.ends_with(": 201"), "{outcome}");
        Ok(())
    }

    fn play(&mut self, step: &Step) -> Result<Vec<String>> {
        let api = self.api;
        let bodies = documents(&placeholders::fill(&step.yaml, api, &self.script.name)?)?;
        let post =
            |path: &str, subresource, body| api.send(Method::POST, &format!("{path}/{subresource}"), JSON, &body);
        match &step.command {
            Command::Node(node) => Ok(vec![self.submit(&node.object()?, Method::POST)?]),
            Command::Create => bodies.iter().map(|object| self.submit(object, Method::POST)).collect(),
            Command::Apply => bodies.iter().map(|object| self.submit(object, Method::PATCH)).collect(),
            Command::Patch { target, status, merge } => self.act(target, any, |path, _| {
                let (path, patch) = (format!("{path}{}", if *status { "/status" } else { "" }), &bodies[0]);
                api.send(Method::PATCH, &path, type_of_patch(patch, *merge), patch)
            }),
            Command::Scale { target, replicas } => self.act(target, any, |path, _| {
                api.send(
                    Method::PATCH,
                    &format!("{path}/scale"),
                    MERGE_PATCH,
                    &value!({"spec": {"replicas": *replicas}}),
                )
            }),
            Command::Delete { target, cascade, grace_period } => self.act(target, any, |path, _| {
                let policy = cascade.map_or(Value::Null, |cascade| format!("{cascade:?}").into());
                let seconds = grace_period.map_or(Value::Null, Value::from);
                api.send(
                    Method::DELETE,
                    path,
                    JSON,
                    &value!({"propagationPolicy": policy, "gracePeriodSeconds": seconds}),
                )
            }),
            Command::Post { target, subresource } => {
                self.act(target, any, |path, _| post(path, subresource.as_str(), bodies[0].clone()))
            }
            Command::Evict(target) => self.act(target, any, |path, pod| post(path, "eviction", eviction_of(pod))),
            Command::Mark { target, state, exit_code } => {
                self.act(target, |pod| self.can_mark(pod, *state), |path, pod| self.mark(path, pod, *state, *exit_code))
            }
            Command::Finish(target) => self.act(target, is_stopping, |path, pod| self.finish(path, pod)),
            Command::Wait { seconds } => {
                sleep(Duration::from_secs(*seconds));
                Ok(Vec::new())
            }
            Command::Mask { pattern } => {
                self.mask.add(pattern);
                Ok(Vec::new())
            }
            Command::Show { target, fields, tending } => self.settle(target, self.expected.as_deref(), HOLD, || {
                if *tending && self.tend(target)? {
                    return Ok(None);
                }
                let line = |object: &Value| {
                    let shown = fields.iter().map(|field| format!(" {}", field.show(object, &self.mask)));
                    name_of(object).to_owned() + &shown.collect::<String>()
                };
                Ok(Some(or_none(self.mask.tally(self.select(target, any)?.iter().map(line)))))
            }),
            Command::Events { target, filter } => self.settle(target, self.expected.as_deref(), HOLD, || {
                Ok(Some(or_none(filter.lines(&self.events_about(target)?, &self.mask))))
            }),
        }
    }

    /// Creates an object with POST, or applies it with PATCH.
    fn submit(&mut self, object: &Value, method: Method) -> Result<String> {
        let kind = self.api.kind(object["kind"].text())?.in_version(object["apiVersion"].text());
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or(&self.script.name);
        let reply = if method == Method::POST {
            self.api.send(method, &format!("{}?fieldValidation=Strict", kind.collection(namespace)), JSON, object)?
        } else {
            let path = format!("{}?fieldManager=script&force=true", kind.path_of(namespace, name_of(object)));
            self.api.send(method, &path, APPLY_PATCH, object)?
        };
        let stored = if reply.status.is_success() { json::decode(&reply.body)?.value } else { object.clone() };
        if reply.status.is_success() && !kind.is_namespaced {
            self.cluster_objects.push(kind.path_of(namespace, name_of(&stored)));
        }
        Ok(self.mask.apply(&format!("{}/{}: {}", kind.name.to_lowercase(), name_of(&stored), outcome(&reply)?)))
    }

    /// Waits for the objects that the transcript names, and sends a request for each.
    fn act(
        &self,
        target: &Target,
        is_eligible: impl Fn(&Value) -> bool,
        request: impl Fn(&str, &Value) -> Result<Reply>,
    ) -> Result<Vec<String>> {
        let mut objects = self.select(target, &is_eligible)?;
        let heading = |objects: &[Value]| {
            let names = self.mask.tally(objects.iter().map(|object| name_of(object).to_owned()));
            vec![format!("on {}", or_none(names).join(", "))]
        };
        if self.expected.is_some() || target.name().is_none() || objects.is_empty() {
            self.settle(target, self.expected.as_ref().and_then(|lines| lines.get(..1)), Duration::ZERO, || {
                objects = self.select(target, &is_eligible)?;
                Ok(Some(heading(&objects)))
            })?;
        }
        ensure!(!objects.is_empty(), "there is no object that this could apply to");
        let kind = self.api.kind(target.kind())?;
        let send = |object| outcome(&request(&kind.path_of(self.namespace_of(target), name_of(object)), object)?);
        Ok([heading(&objects), self.mask.tally(objects.iter().map(send).collect::<Result<Vec<_>>>()?)].concat())
    }

    /// Looks until `expected` has stayed for `hold` or, in a recording, until the output stops changing.
    /// A look that has changed something itself returns `None`.
    fn settle(
        &self,
        target: &Target,
        expected: Option<&[String]>,
        hold: Duration,
        mut look: impl FnMut() -> Result<Option<Vec<String>>>,
    ) -> Result<Vec<String>> {
        let quiet = Duration::from_secs(target.quiet);
        let (start, mut since, mut last) = (Instant::now(), Instant::now(), None);
        loop {
            let (looked_at, seen) = (Instant::now(), look()?);
            if seen != last {
                (since, last) = (Instant::now(), seen);
            }
            let is_late = start.elapsed() > self.patience + quiet;
            if let Some(seen) = &last {
                let steady_for = looked_at.saturating_duration_since(since);
                match expected {
                    Some(expected) if seen == expected && steady_for >= hold => return Ok(seen.clone()),
                    Some(expected) if is_late => compare(expected, seen)?,
                    None if steady_for >= quiet => return Ok(seen.clone()),
                    _ => {}
                }
            }
            ensure!(!is_late, "it never settled");
            sleep(POLL_INTERVAL.max(start.elapsed() / 20));
        }
    }

    fn select(&self, target: &Target, is_eligible: impl Fn(&Value) -> bool) -> Result<Vec<Value>> {
        let collection = self.api.kind(target.kind())?.collection(self.namespace_of(target));
        let selector = target.selector.as_deref().unwrap_or_default();
        let query = form_urlencoded::Serializer::new(String::new()).append_pair("labelSelector", selector).finish();
        let mut objects = self.api.list(&format!("{collection}?{query}"))?;
        objects.retain(|object| {
            target.name().is_none_or(|name| name == name_of(object))
                && target.node.as_ref().is_none_or(|node| node == node_of(object))
                && target.conditions.iter().all(|condition| condition.holds(object, &self.mask))
                && is_eligible(object)
        });
        objects.sort_by_cached_key(|object| (self.mask.apply(name_of(object)), node_of(object).to_owned()));
        objects.truncate(target.count.unwrap_or(usize::MAX));
        Ok(objects)
    }

    /// An Event outlives its object, so the target's conditions are about the Event.
    fn events_about(&self, target: &Target) -> Result<Vec<Value>> {
        let picks_objects = target.selector.is_some() || target.node.is_some() || target.count.is_some();
        ensure!(!picks_objects, "Events cannot be picked with --selector, --node or --count");
        let kind = self.api.kind(target.kind())?;
        let namespace = if kind.is_namespaced { self.namespace_of(target) } else { "default" };
        let mut events = self.api.list(&self.api.kind("events")?.collection(namespace))?;
        events.retain(|event| {
            event["involvedObject"]["kind"].text() == kind.name
                && target.name().is_none_or(|name| name == event["involvedObject"]["name"].text())
                && target.conditions.iter().all(|condition| condition.holds(event, &self.mask))
        });
        Ok(events)
    }

    /// Does what healthy kubelets would, and says whether there was anything to do. A refusal leaves it for next time.
    fn tend(&self, target: &Target) -> Result<bool> {
        let collection = self.api.kind("pods")?.collection(self.namespace_of(target));
        let mut pods = self.api.list(&collection)?;
        pods.retain(|pod| is_stopping(pod) || self.can_mark(pod, PodState::Ready));
        for pod in &pods {
            let path = format!("{collection}/{}", name_of(pod));
            if is_stopping(pod) { self.finish(&path, pod) } else { self.mark(&path, pod, PodState::Ready, None) }?;
        }
        Ok(!pods.is_empty())
    }

    fn can_mark(&self, pod: &Value, state: PodState) -> bool {
        state.can_follow(pod) && !(self.has_nodes && node_of(pod).is_empty())
    }

    fn mark(&self, path: &str, pod: &Value, state: PodState, exit_code: Option<i64>) -> Result<Reply> {
        self.api.send(Method::PATCH, &format!("{path}/status"), STRATEGIC_PATCH, &state.patch(pod, exit_code))
    }

    fn finish(&self, path: &str, pod: &Value) -> Result<Reply> {
        self.api.send(Method::DELETE, path, JSON, &final_deletion(pod))
    }

    fn namespace_of<'b>(&'b self, target: &'b Target) -> &'b str {
        target.namespace.as_deref().unwrap_or(&self.script.name)
    }
}

fn type_of_patch(patch: &Value, is_merge: bool) -> &'static str {
    match patch {
        Value::List(_) => "application/json-patch+json",
        _ if is_merge => MERGE_PATCH,
        _ => STRATEGIC_PATCH,
    }
}

fn eviction_of(pod: &Value) -> Value {
    value!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}})
}

fn any(_: &Value) -> bool {
    true
}

fn or_none(lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() { vec!["none".into()] } else { lines }
}

fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].text()
}

fn node_of(pod: &Value) -> &str {
    pod["spec"]["nodeName"].text()
}

fn place_of(step: &Step) -> String {
    format!("line {}, `{}`", step.line_number, step.line)
}
