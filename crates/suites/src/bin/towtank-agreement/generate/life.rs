//! The life of one generated object: create, read as a Table, change one field, write its status, delete.

use serde_json::{Value, json};
use towtank_model::Seed;

use super::kinds::{Kind, is_set_later};
use super::plant::{least, meet_needs, plant, spoil};
use super::routes::{Route, fields_in};
use super::tree::{chance, json_patch, merge_patch, pick, remove, supply};
use super::{Plan, custom};
use crate::case::{Request, parse_requests};

pub struct Life<'a> {
    kind: &'a Kind,
    seed: Seed,
    /// Which field this object is about.
    turn: usize,
    object: Value,
    path: String,
    requests: Vec<Request>,
    plan: Plan,
}

impl<'a> Life<'a> {
    /// Of every five objects, three are meant to be valid and two are broken.
    pub fn play_out(kind: &'a Kind, number: usize, seed: Seed) -> (Vec<Request>, Plan) {
        let is_broken = number % 5 % 2 == 1;
        let turn = if is_broken { number / 5 * 2 + number % 5 / 2 } else { number / 5 * 3 + number % 5 / 2 };
        let requests = parse_requests(&kind.recipe.before).expect("valid requests");
        let plan = Plan { is_broken, main: requests.len(), fields: Vec::new() };
        let mut life = Life { kind, seed, turn, object: base(kind, seed), path: String::new(), requests, plan };
        let focus = life.fill();
        if life.create() {
            life.read();
            life.change(focus);
            life.write_status();
            life.delete();
        }
        (life.requests, life.plan)
    }

    /// Sets a few fields, and last the one whose turn it is, which is returned.
    fn fill(&mut self) -> Option<&'a Route> {
        let (kind, seed) = (self.kind, self.seed);
        for extra in 0..seed.with("extras").below(3) {
            let seed = seed.with("extra").with_number(extra);
            let fields = if chance(seed, "metadata", 20) { &kind.metadata } else { &kind.others };
            if let Some(route) = fields.any(seed).filter(|route| self.may_start_with(route)) {
                plant(&mut self.object, route, seed);
            }
        }
        let in_metadata = kind.metadata.any(seed).filter(|_| self.plan.is_broken && chance(seed, "metadata", 15));
        let focus = in_metadata.or(kind.others.in_turn(self.turn, seed))?;
        if self.may_start_with(focus) || self.plan.is_broken && chance(seed, "forbidden", 50) {
            self.set(focus, seed, self.plan.is_broken);
        }
        Some(focus)
    }

    fn may_start_with(&self, route: &Route) -> bool {
        let is_forbidden = |name: &str| self.kind.recipe.rarely.iter().any(|rare| rare == name);
        !is_set_later(route) && !route.iter().any(|step| is_forbidden(&step.1.name))
    }

    fn set(&mut self, route: &Route, seed: Seed, is_broken: bool) {
        if is_broken {
            spoil(&mut self.object, route, seed);
        } else {
            plant(&mut self.object, route, seed);
        }
    }

    /// Returns whether the object is stored, so that its life goes on.
    fn create(&mut self) -> bool {
        let Kind { recipe, resource, collection, .. } = self.kind;
        let name = self.object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        // A name that is not the case's own could meet another case's object.
        let is_dry = self.is_disturbing(&self.object) || !name.contains("$name") && !recipe.alone;
        let is_stored = resource.verbs.contains(&"get") && recipe.request.is_none();
        let (method, path) = recipe.request.clone().unwrap_or(("POST".into(), collection.clone()));
        let query = if is_dry && is_stored { "?dryRun=All" } else { "" };
        self.path = format!("{collection}/{}", name.replace(' ', "%20"));
        self.send(Request::new(&method, &format!("{path}{query}"), "needed", &self.object));
        is_stored && !is_dry
    }

    fn is_disturbing(&self, body: &Value) -> bool {
        self.kind.recipe.dry_if.as_ref().is_some_and(|text| body.to_string().contains(text))
    }

    fn read(&mut self) {
        if let Some(text) = &self.kind.recipe.until {
            self.requests.push(Request::new("GET", &self.path, &format!("until={text}"), ""));
        }
        self.requests.push(Request::new("GET", &format!("{}?includeObject=None", self.path), "as-table", ""));
    }

    fn change(&mut self, focus: Option<&'a Route>) {
        let (kind, seed) = (self.kind, self.seed.with("change"));
        let again = focus.filter(|route| !self.may_start_with(route) || chance(seed, "the same field", 35));
        let fields = if chance(seed, "metadata", 12) { &kind.metadata } else { &kind.others };
        let Some(route) = again.or_else(|| fields.any(seed)) else { return };
        let old = self.object.clone();
        if again.is_some() && self.may_start_with(route) && chance(seed, "unset", 35) {
            let pointer = plant(&mut old.clone(), route, seed);
            remove(&mut self.object, &pointer);
        } else {
            // Two more draws, if the first leaves the field as it was.
            for draw in [seed, seed.with("again"), seed.with("once more")] {
                if self.object == old {
                    self.set(route, draw, chance(draw, "broken", 20));
                }
            }
        }
        let patch = merge_patch(&old, &self.object);
        let touches = |field: &str| route.iter().any(|step| step.1.name == field);
        let subresource =
            kind.recipe.subresources.iter().find(|(_, field)| touches(field) && chance(seed, "subresource", 90));
        let path = subresource.map_or(self.path.clone(), |(name, _)| format!("{}/{name}", self.path));
        // The server's own controllers would answer a real change at a time of their choosing.
        let is_dry = self.is_disturbing(&patch) || kind.recipe.until.is_some();
        let path = format!("{path}?fieldManager=changer{}", if is_dry { "&dryRun=All" } else { "" });
        let operations = Value::from(json_patch(&old, &self.object, ""));
        self.send(match seed.with("verb").below(10) {
            0..3 => Request::new("PUT", &path, "edit", operations),
            3 => Request::new("PUT", &path, "", &self.object),
            4 => Request::new("PATCH", &path, "json-patch", operations),
            5 => Request::new("PATCH", &path, "merge", patch),
            6 | 7 => Request::new("PATCH", &path, "strategic", patch),
            8 => Request::new("PATCH", &path, "apply", &self.object),
            _ => Request::new("PATCH", &format!("{path}&force=true"), "apply", &self.object),
        });
    }

    /// A valid or broken status, and at times a second one, for the rules about what may follow what.
    fn write_status(&mut self) {
        let kind = self.kind;
        self.object = json!({"status": {}});
        if kind.recipe.status.is_object() {
            self.object["status"] = kind.recipe.status.clone();
        }
        for round in 0..1 + u64::from(chance(self.seed, "two statuses", 30)) {
            let seed = self.seed.with("status").with_number(round);
            let route = if round == 0 { kind.status.in_turn(self.turn, seed) } else { kind.status.any(seed) };
            let Some(route) = route else { return };
            self.set(route, seed, chance(seed, "broken", 25));
            let is_approval = kind.recipe.subresources.contains_key("approval") && chance(seed, "approval", 50);
            let query = if kind.recipe.until.is_some() { "&dryRun=All" } else { "" };
            let path = format!(
                "{}/{}?fieldManager=reporter{query}",
                self.path,
                if is_approval { "approval" } else { "status" }
            );
            let ways = [("PUT", "edit"), ("PATCH", "merge"), ("PATCH", "strategic")];
            let (method, word) = pick(&ways, seed.with("verb")).expect("three ways");
            self.send(Request::new(method, &path, word, json!({"status": self.object["status"]})));
        }
    }

    fn delete(&mut self) {
        self.requests.push(Request::new("DELETE", &self.path, "", ""));
        if self.kind.recipe.alone && self.requests.iter().any(|request| request.body.contains("finalizers")) {
            self.requests.push(Request::new(
                "PATCH",
                &self.path,
                "merge quiet",
                json!({"metadata": {"finalizers": null}}),
            ));
        }
    }

    fn send(&mut self, request: Request) {
        self.plan.fields.push((self.requests.len(), fields_in(&self.object, self.kind.root)));
        self.requests.push(request);
    }
}

fn base(kind: &Kind, seed: Seed) -> Value {
    let mut object = least(kind.root, seed);
    let (api_version, name) = (kind.resource.api_version, kind.resource.kind);
    supply(&mut object, &json!({"apiVersion": api_version, "kind": name, "metadata": {"name": "$name"}}));
    if kind.recipe.base.is_object() {
        supply(&mut object, &kind.recipe.base);
    }
    if let Some(schema) = object.pointer_mut(custom::SCHEMA_POINTER) {
        *schema = custom::any_schema(seed);
    }
    meet_needs(&mut object, kind.root);
    object
}
