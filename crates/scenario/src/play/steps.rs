//! Carries out a step as kubectl would.

use std::collections::BTreeSet;

use towtank_api::webhook::calls_webhooks;
use towtank_api::{Api, DeleteOptions, Patch, Request, Target};
use towtank_controllers::Outage;
use towtank_engine::{Engine, Sample, Simulation};
use towtank_model::schema::conform;
use towtank_model::{Propagation, Resource, Seed, Value, time, value};

use towtank_scheduler::explain::Capacity;

use crate::Problem;
use crate::file::{Action, Field, Name, Step};
use crate::report::PlayedStep;
use crate::wording::count;
use crate::writing::{MANAGER, merging};

pub async fn play(step: Step, simulation: &mut Simulation, seed: Seed) -> Result<PlayedStep, Problem> {
    let api = &simulation.api().clone();
    let Step { namespace, action, field, .. } = step;
    let namespace = namespace.as_deref().unwrap_or("default");
    let mut actor = Actor { api, namespace, field: &field, request: Request::new(MANAGER, seed) };
    let (mut import, mut fit) = (None, None);
    let description = match action {
        Action::Apply(files) => {
            let summary = import.insert(files.load_seeded(api, seed, namespace).await?);
            let paths = field.value.as_list().map_or(std::slice::from_ref(&field.value), |paths| paths);
            format!("apply {} ({})", paths.iter().map(Value::text).collect::<Vec<_>>().join(", "), summary.totals())
        }
        Action::Scale { name, replicas } => {
            actor.scale(&name, replicas).await?;
            format!("scale {name} to {replicas}")
        }
        Action::Patch { name, patch } => {
            let has_changed = actor.patch(&name, &patch).await?;
            format!("patch {name}{}", if has_changed { "" } else { " (no change)" })
        }
        Action::Delete(name) => {
            actor.delete(&name).await?;
            format!("delete {name}")
        }
        Action::Fit(name) => {
            fit = Some(actor.fit(&name, simulation.engine()).await?);
            format!("fit {name}")
        }
        Action::Fail(outage) => format!("fail {}", actor.set_outage(&outage, true).await?),
        Action::Restore(outage) => format!("restore {}", actor.set_outage(&outage, false).await?),
        Action::Provider(step) => {
            simulation.order_provider(&step.group, step.order);
            step.description
        }
    };
    Ok(PlayedStep { time: api.now(), description, import, fit, warnings: actor.request.warnings })
}

pub struct Actor<'a> {
    pub api: &'a Api,
    pub namespace: &'a str,
    pub field: &'a Field,
    pub request: Request,
}

impl Actor<'_> {
    /// The object, which has to exist.
    pub fn find(&self, name: &Name) -> Result<Target, Problem> {
        let catalog = self.api.catalog();
        let served = catalog.by_name(&name.kind).ok_or_else(|| {
            let known = catalog
                .group_versions
                .iter()
                .flat_map(|version| &version.resources)
                .map(|served| served.singular.as_str());
            self.field.problem(format!("no kind is named {:?}", name.kind)).suggest(&name.kind, known)
        })?;
        let target = Target::new(served, self.namespace, &name.name);
        let objects = self.api.store().snapshot(served.stored_as());
        if objects.get(&target.key).is_some() {
            return Ok(target);
        }
        let place = if served.is_namespaced { format!(" in namespace {:?}", self.namespace) } else { String::new() };
        let problem = self.field.problem(format!("there is no {name}{place} at {}", time::format(self.api.now())));
        Err(match objects.list("").find(|object| *object.name() == name.name) {
            Some(elsewhere) => problem.help(format!("give this step `namespace: {}`", elsewhere.namespace())),
            None => {
                problem.suggest(&name.name, objects.list(&target.key.namespace).map(|object| object.name().as_str()))
            }
        })
    }

    async fn fit(&self, name: &Name, engine: &Engine) -> Result<Capacity, Problem> {
        let object = self.api.store().get(&self.find(name)?.key).map(|object| object.tree().clone());
        let sample = Sample::of(&object.unwrap_or_default(), self.namespace, self.api).await;
        engine.capacity(&sample.map_err(|error| self.field.problem(error))?).map_err(|cause| self.field.problem(cause))
    }

    pub async fn scale(&mut self, name: &Name, replicas: usize) -> Result<(), Problem> {
        let target = self.find(name)?;
        if target.served.subresource("scale").is_none() {
            return Err(self.field.problem(format!("{name} has no replicas to scale")));
        }
        let patch = Patch::Merge(value!({"spec": {"replicas": replicas}}));
        self.send(&target.with_subresource("scale"), patch).await
    }

    /// Returns whether the object changed. The API would ignore a patch's `status`, so that goes to its subresource.
    async fn patch(&mut self, name: &Name, patch: &Field) -> Result<bool, Problem> {
        let target = self.find(name)?;
        if patch.value.as_map().is_some() {
            conform(&mut patch.value.clone(), &target.served.ty, &Value::Null)
                .map_err(|error| patch.get(&error.path).problem(error))?;
        }
        let revision = self.api.store().revision();
        let (main, status) =
            if target.served.has_status() { split_status(&patch.value) } else { (patch.value.clone(), Value::Null) };
        for (part, subresource) in [(main, ""), (status, "status")].into_iter().filter(|(part, _)| !part.is_zero()) {
            let part = if part.as_list().is_some() { Patch::Json(part) } else { merging(&target, part) };
            self.send(&target.clone().with_subresource(subresource), part).await?;
        }
        if self.api.store().get(&target.key).is_some_and(|object| calls_webhooks(object.tree())) {
            let problem = patch.problem(format!("{name} would call a webhook, and a scenario has no network"));
            return Err(problem.help("a ValidatingAdmissionPolicy needs none, and `towtank up` can call webhooks"));
        }
        match self.request.warnings.iter().find(|warning| warning.starts_with("unknown field")) {
            Some(unknown) => Err(patch.problem(unknown)),
            None => Ok(self.api.store().revision() != revision),
        }
    }

    /// Returns what it covered, in words.
    async fn set_outage(&mut self, outage: &Outage, fails: bool) -> Result<String, Problem> {
        let nodes = self.api.store().snapshot(&Resource::NODES);
        let covered: Vec<_> = nodes.list("").filter(|node| outage.covers(node.view())).collect();
        if covered.is_empty() {
            let problem = self.field.problem(format!("there is no {outage} at {}", time::format(self.api.now())));
            let known: BTreeSet<&str> = nodes.list("").filter_map(|node| outage.name_for(node.view())).collect();
            return Err(problem.suggest(outage.parts().1, known));
        }
        for node in &covered {
            let target = self.api.target(node.key().clone()).map_err(|error| self.field.problem(error))?;
            self.send(&target, Patch::Merge(Outage::patch(fails))).await?;
        }
        Ok(match outage {
            Outage::Node(_) => outage.to_string(),
            Outage::Zone(_) => format!("{outage} ({})", count(covered.len(), "Node")),
        })
    }

    pub async fn send(&mut self, target: &Target, patch: Patch) -> Result<(), Problem> {
        self.api.patch(&mut self.request, target, patch).await.map(drop).map_err(|error| self.field.problem(error))
    }

    async fn delete(&mut self, name: &Name) -> Result<(), Problem> {
        let (target, propagation) = (self.find(name)?, Some(Propagation::Background));
        let options = DeleteOptions { propagation, ..DeleteOptions::default() };
        self.api.delete(&mut self.request, &target, &options).await.map(drop).map_err(|error| self.field.problem(error))
    }
}

fn split_status(patch: &Value) -> (Value, Value) {
    if let Value::List(operations) = patch {
        let (status, main): (Vec<&Value>, Vec<&Value>) =
            operations.iter().partition(|operation| operation["path"].text().split('/').nth(1) == Some("status"));
        return (main.into(), status.into());
    }
    let mut main = patch.clone();
    let status = main.remove("status").map(|status| value!({"status": status}));
    (main, status.into())
}
