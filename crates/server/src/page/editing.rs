//! YAML from an editor: new objects, changed ones and the scheduler's configuration. Each complaint gets its line.

use http::Method;
use towtank_api::Target;
use towtank_model::codec::yaml;
use towtank_model::{ApiError, Object, Resource, Value, value};
use towtank_scheduler::Settings;

use super::Page;
use super::actions::{MERGE_PATCH, Outcome, Problem, Refusal};
use super::place::{path, path_of};

/// Without what the server keeps for itself. A Node's status stays, as it holds the Node's size.
pub fn editable(object: &Object) -> Value {
    let mut tree = object.tree().clone();
    tree["metadata"]
        .entries_mut()
        .retain(|field, _| !matches!(field, "managedFields" | "generation" | "creationTimestamp"));
    if *object.resource() != Resource::NODES {
        tree.remove("status");
    }
    tree
}

fn refuse_at(line: usize, message: impl Into<String>) -> Refusal {
    Refusal { code: 400, problems: vec![Problem { message: message.into(), line: Some(line) }] }
}

fn read(text: &str) -> Result<Value, Refusal> {
    let content =
        text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let is_divider = |line: &str| matches!(line.split(' ').next(), Some("---" | "..."));
    let mut after_first = content.skip_while(|(line, _)| is_divider(line)).skip_while(|(line, _)| !is_divider(line));
    if let Some((_, line)) = after_first.find(|(line, _)| !matches!(line.trim(), "---" | "...")) {
        return Err(refuse_at(line, "this is a second document, and the editor takes one at a time"));
    }
    let decoded = yaml::decode_text(text).map_err(|error| refuse_at(error.line, error.cause))?;
    if let Some(field) = decoded.duplicates.first() {
        let line = decoded.duplicate_lines.first().map_or(1, |(line, _)| *line);
        return Err(refuse_at(line, format!("{field} is given twice")));
    }
    if decoded.value.as_map().is_none() {
        return Err(refuse_at(1, "expected an object with an apiVersion and a kind"));
    }
    Ok(decoded.value)
}

/// Validation names its fields in the causes. Decoding names them only in its message.
fn located(status: Value, text: &str) -> Refusal {
    let problem = |field: &str, message: String| Problem { message, line: Some(yaml::locate(text, field).line) };
    let message = status["message"].text();
    let unknown = message.split("unknown field \"").skip(1).filter_map(|rest| rest.split('"').next());
    let mut problems: Vec<_> = unknown.map(|field| problem(field, format!("unknown field \"{field}\""))).collect();
    if let Some((_, mismatch)) = message.rsplit_once("cannot unmarshal ") {
        let field =
            mismatch.split_once("struct field ").and_then(|(_, rest)| rest.split_once('.')?.1.split(' ').next());
        problems.extend(field.map(|field| problem(field, format!("cannot unmarshal {mismatch}"))));
    }
    if problems.is_empty() {
        let causes =
            status["details"]["causes"].items().iter().map(|cause| (cause["field"].text(), cause["message"].text()));
        let causes = causes.filter(|(field, _)| !matches!(*field, "" | "patch"));
        problems.extend(causes.map(|(field, message)| problem(field, format!("{field}: {message}"))));
    }
    if status["reason"] == "AlreadyExists" {
        problems.push(problem("metadata.name", message.into()));
    }
    let whole = Refusal::from(status);
    if problems.is_empty() { whole } else { Refusal { problems, ..whole } }
}

/// The merge patch that turns one into the other.
fn difference(before: &Value, after: &Value) -> Value {
    let (Some(old), Some(new)) = (before.as_map(), after.as_map()) else { return after.clone() };
    let changed =
        old.keys().chain(new.keys().filter(|key| !old.contains(key))).filter(|key| old.get(key) != new.get(key));
    Value::Map(changed.map(|key| (key.clone(), difference(&before[key.as_str()], &after[key.as_str()]))).collect())
}

/// The first field that the patch changes, and that someone else has changed since.
fn clash(patch: &Value, original: &Value, current: &Value) -> Option<String> {
    if patch.as_map().is_none() {
        return (original != current && patch != current).then(String::new);
    }
    patch.entries().iter().find_map(|(key, patch)| {
        clash(patch, &original[key.as_str()], &current[key.as_str()]).map(|rest| format!(".{key}{rest}"))
    })
}

impl Page {
    pub(super) async fn create(&self, text: &str) -> Result<Outcome, Refusal> {
        let tree = read(text)?;
        let (api_version, kind) = (tree["apiVersion"].text(), tree["kind"].text());
        let Some(served) = self.api.catalog().by_kind(api_version, kind).cloned() else {
            return Err(refuse_at(
                yaml::locate(text, "kind").line,
                format!("no kind {kind:?} is served in {api_version:?}"),
            ));
        };
        let namespace = Some(tree["metadata"]["namespace"].text()).filter(|name| !name.is_empty()).unwrap_or("default");
        let target = Target::new(&served, namespace, "");
        let created =
            self.request((Method::POST, "application/json"), &target, "fieldValidation=Strict", tree.to_string());
        let created = created.await.map_err(|status| located(status, text))?;
        let name = created.object["metadata"]["name"].text();
        let location = path(&[served.resource.as_str(), &target.key.namespace, name]);
        Ok(Outcome::new(format!("Created {kind} {name}."), &created.warnings).at(location))
    }

    /// Sends only what the user changed, so that what the components write meanwhile is no conflict.
    pub(super) async fn save(&self, target: Target, original: &str, text: &str) -> Result<Outcome, Refusal> {
        let (original, edited) = (read(original)?, read(text)?);
        let current = self.api.store().get(&target.key).filter(|current| original["metadata"]["uid"] == current.uid());
        let current = current.ok_or_else(|| ApiError::not_found(&target.key))?;
        let mut patch = difference(&original, &edited);
        if let Some(field) = clash(&patch, &original, &read(&yaml::to_text(current.tree()))?) {
            let message = format!("{} has changed since this was opened; reload to see it", &field[1..]);
            return Err(Refusal { code: 409, ..refuse_at(yaml::locate(text, &field[1..]).line, message) });
        }
        let served = self.api.catalog().by_kind(original["apiVersion"].text(), original["kind"].text()).cloned();
        let target =
            served.map_or(target.clone(), |served| Target::new(&served, &target.key.namespace, &target.key.name));
        let status = target.served.has_status().then(|| patch.remove("status")).flatten();
        let mut writes = vec![(target.clone(), patch)];
        writes.retain(|(_, patch)| !patch.entries().is_empty());
        writes.extend(status.map(|status| (target.clone().with_subresource("status"), value!({"status": status}))));
        let mut warnings = Vec::new();
        // Of two writes, neither is made unless both would be taken.
        let rehearsal = (writes.len() > 1).then_some("fieldValidation=Strict&dryRun=All");
        for query in rehearsal.into_iter().chain(["fieldValidation=Strict"]) {
            warnings.clear();
            for (target, patch) in &writes {
                let saved = self.request((Method::PATCH, MERGE_PATCH), target, query, patch.to_string()).await;
                warnings.extend(saved.map_err(|status| located(status, text))?.warnings);
            }
        }
        let message =
            if writes.is_empty() { "Nothing was changed.".into() } else { format!("Saved {}.", target.key.name) };
        Ok(Outcome::new(message, &warnings).at(path_of(&target.key)))
    }

    pub(super) async fn configure(&self, text: &str) -> Result<Outcome, Refusal> {
        let settings = Settings::from_config(&read(text)?);
        let settings = settings.map_err(|error| refuse_at(yaml::locate(text, &error.path).line, error.to_string()))?;
        self.simulator.clone().adopt(settings).await?;
        Ok(Outcome::new("The scheduler has started again with this configuration.", &[]).at("scheduler".into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_clashes_only_with_a_change_to_the_same_field() {
        let original = value!({"spec": {"replicas": 1, "paused": true, "list": [1]}});
        let patch = difference(&original, &value!({"spec": {"replicas": 2, "list": [1]}}));
        assert_eq!(patch.to_string(), r#"{"spec":{"paused":null,"replicas":2}}"#);
        let current = |replicas: i64| value!({"spec": {"replicas": replicas, "paused": true, "list": [1, 2]}});
        let clashes = [1, 2, 3].map(|replicas| clash(&patch, &original, &current(replicas)));
        assert_eq!(clashes, [None, None, Some(".spec.replicas".into())]);
    }

    #[test]
    fn what_would_be_dropped_is_refused_at_its_line() {
        for (text, line) in [
            ("---\na: 1\n---\n# nothing\n", None),
            ("a: |\n  ---\n  b\n", None),
            ("a: 1\n---\nb: 2\n", Some(3)),
            ("a: 1\n--- {b: 2}\n", Some(2)),
            ("a: 1\nb: 2\na: 3\n", Some(3)),
            ("", Some(1)),
        ] {
            assert_eq!(read(text).err().and_then(|refusal| refusal.problems[0].line), line, "{text}");
        }
    }
}
