//! A request's options, from its query and, for a deletion, its body.

use std::borrow::Cow;

use http::request::Parts;
use towtank_model::selector::{FieldSelector, SelectorError};
use towtank_model::{ApiError, Cause, Propagation, Revision, Seed, Value, time, value};

use crate::audit::Writer;
use crate::{DeleteOptions, FieldValidation, ListOptions, Request, Selection};

const LONGEST_MANAGER: usize = 128;
const MATCH: &str = "resourceVersionMatch";
const MATCH_WITH_CONTINUE: &str = "resourceVersionMatch is forbidden when continue is provided";

pub(super) struct Query<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

/// What is wrong with a request's options. The refusal names all of it.
#[derive(Default)]
struct Faults(Vec<Cause>);

impl Faults {
    fn add(&mut self, field: &str, reason: &'static str, message: String) {
        self.0.push(Cause { reason, message, field: field.into() });
    }

    fn forbid(&mut self, is_broken: bool, field: &str, why: &str) {
        if is_broken {
            self.add(field, "FieldValueForbidden", format!("Forbidden: {why}"));
        }
    }

    fn unsupported(&mut self, field: &str, given: impl Into<Value>, supported: &[&str]) {
        let supported: Vec<String> = supported.iter().map(|choice| format!("{choice:?}")).collect();
        let message = format!("Unsupported value: {}: supported values: {}", given.into(), supported.join(", "));
        self.add(field, "FieldValueNotSupported", message);
    }

    fn is_dry_run(&mut self, stages: &Value) -> bool {
        if stages.items().iter().any(|stage| *stage != "All") {
            self.unsupported("dryRun", stages, &["All"]);
        }
        !stages.is_zero()
    }

    fn check_manager(&mut self, manager: &str) {
        if manager.len() > LONGEST_MANAGER {
            self.add(
                "fieldManager",
                "FieldValueTooLong",
                format!("Too long: may not be more than {LONGEST_MANAGER} bytes"),
            );
        }
        if let Some((place, letter)) = manager.char_indices().find(|(_, letter)| letter.is_control()) {
            let cause = format!("invalid character U+{:04X} (at position {place})", u32::from(letter));
            self.add("fieldManager", "FieldValueInvalid", format!("Invalid value: {manager:?}: {cause}"));
        }
    }

    /// `kind` is such as `ListOptions`.
    fn refuse(self, kind: &str) -> Result<(), ApiError> {
        if self.0.is_empty() { Ok(()) } else { Err(ApiError::invalid("meta.k8s.io", kind, "", &self.0)) }
    }
}

impl<'a> Query<'a> {
    pub fn read(query: &'a str) -> Query<'a> {
        Query(form_urlencoded::parse(query.as_bytes()).collect())
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| &**value)
    }

    pub fn text(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// As in Kubernetes, anything but `0` and `false` is true.
    pub fn optional_flag(&self, name: &str) -> Option<bool> {
        self.all(name).next().map(|text| text != "0" && !text.eq_ignore_ascii_case("false"))
    }

    pub fn flag(&self, name: &str) -> bool {
        self.optional_flag(name).unwrap_or(false)
    }

    pub fn number(&self, name: &str) -> Result<Option<i64>, ApiError> {
        let unreadable = |text| ApiError::bad_request(format!("strconv.ParseInt: parsing {text:?}: invalid syntax"));
        self.all(name).next().map(|text| text.parse().map_err(|_| unreadable(text))).transpose()
    }

    /// Zero if there is none.
    pub fn revision(&self) -> Result<Revision, ApiError> {
        match self.text("resourceVersion") {
            "" => Ok(0),
            text => text.parse().map_err(|_| {
                let cause = format!(
                    "resourceVersion: Invalid value: {text:?}: strconv.ParseUint: parsing {text:?}: invalid syntax"
                );
                ApiError::bad_request(format!("invalid resource version: {cause}"))
            }),
        }
    }

    /// The driver keeps the time, so this only refuses what cannot be read.
    pub fn check_timeout(&self) -> Result<(), ApiError> {
        let unreadable =
            |error| ApiError::bad_request(format!("invalid timeout specified in the request URL - {error}"));
        self.all("timeout")
            .take(1)
            .filter(|text| !text.is_empty())
            .try_for_each(|text| time::parse_duration(text).map(drop).map_err(unreadable))
    }

    pub fn selection(&self) -> Result<Selection, ApiError> {
        let unreadable = |error: SelectorError| ApiError::bad_request(error.0);
        let labels = self.text("labelSelector").parse().map_err(unreadable)?;
        let mut fields: FieldSelector = self.text("fieldSelector").parse().map_err(unreadable)?;
        fields.0.retain(|term| !term.field.is_empty() || !term.value.is_empty());
        Ok(Selection { labels, fields })
    }

    pub fn list_options(&self) -> Result<ListOptions, ApiError> {
        self.number("timeoutSeconds")?;
        let limit = self.number("limit")?.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(0);
        let (selection, continue_token) = (self.selection()?, self.text("continue").to_owned());
        let (version, version_match) = (self.text("resourceVersion"), self.text(MATCH));
        let mut faults = Faults::default();
        if !version_match.is_empty() {
            faults.forbid(
                version.is_empty(),
                MATCH,
                "resourceVersionMatch is forbidden unless resourceVersion is provided",
            );
            faults.forbid(!continue_token.is_empty(), MATCH, MATCH_WITH_CONTINUE);
            if !matches!(version_match, "Exact" | "NotOlderThan") {
                faults.unsupported(MATCH, version_match, &["Exact", "NotOlderThan", ""]);
            }
            let why = r#"resourceVersionMatch "exact" is forbidden for resourceVersion "0""#;
            faults.forbid(version_match == "Exact" && version == "0", MATCH, why);
        }
        let asks_for_events = self.optional_flag("sendInitialEvents").is_some();
        faults.forbid(asks_for_events, "sendInitialEvents", "sendInitialEvents is forbidden for list");
        faults.refuse("ListOptions")?;
        let revision = self.revision()?;
        if revision != 0 && !continue_token.is_empty() {
            return Err(ApiError::bad_request("specifying resource version is not allowed when using continue"));
        }
        let is_exact = version_match == "Exact" || version_match.is_empty() && limit > 0;
        Ok(ListOptions { selection, revision, is_exact, limit, continue_token })
    }

    /// A watch's `sendInitialEvents`, if the other options go with it.
    pub fn sends_initial_events(&self) -> Result<Option<bool>, ApiError> {
        let (sends, version_match) = (self.optional_flag("sendInitialEvents"), self.text(MATCH));
        let mut faults = Faults::default();
        let why = "sendInitialEvents requires setting resourceVersionMatch to NotOlderThan";
        faults.forbid(sends.is_some() && version_match != "NotOlderThan", MATCH, why);
        if !version_match.is_empty() {
            let why = "resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided";
            faults.forbid(sends.is_none(), MATCH, why);
            if version_match != "NotOlderThan" {
                faults.unsupported(MATCH, version_match, &["NotOlderThan"]);
            }
            faults.forbid(!self.text("continue").is_empty(), MATCH, MATCH_WITH_CONTINUE);
        }
        faults.refuse("ListOptions").map(|()| sends)
    }

    /// Fills in the options of a create or an update. `kind` is such as `CreateOptions`.
    pub fn read_write_options(&self, kind: &str, request: &mut Request) -> Result<(), ApiError> {
        self.read_common_options(Faults::default(), request).refuse(kind)
    }

    pub fn read_patch_options(&self, is_apply: bool, request: &mut Request) -> Result<(), ApiError> {
        let mut faults = Faults::default();
        if is_apply && self.text("fieldManager").is_empty() {
            faults.add("fieldManager", "FieldValueRequired", "Required value: is required for apply patch".into());
        }
        let is_forced = self.optional_flag("force").is_some();
        faults.forbid(is_forced && !is_apply, "force", "may not be specified for non-apply patch");
        self.read_common_options(faults, request).refuse("PatchOptions")
    }

    fn read_common_options(&self, mut faults: Faults, request: &mut Request) -> Faults {
        let manager = self.text("fieldManager");
        if !manager.is_empty() {
            faults.check_manager(manager);
            request.manager = towtank_model::intern(manager);
        }
        request.is_dry_run = faults.is_dry_run(&self.all("dryRun").collect());
        match self.text("fieldValidation") {
            "" | "Warn" => request.field_validation = FieldValidation::Warn,
            "Strict" => request.field_validation = FieldValidation::Strict,
            "Ignore" => request.field_validation = FieldValidation::Ignore,
            other => faults.unsupported("fieldValidation", other, &["", "Ignore", "Strict", "Warn"]),
        }
        for option in ["fieldManager", "fieldValidation"].into_iter().filter(|option| !self.text(option).is_empty()) {
            request.options.set(option, self.text(option));
        }
        if request.is_dry_run {
            request.options.set("dryRun", vec!["All"]);
        }
        faults
    }

    /// What a deletion without a body says, in the form of a body.
    pub fn as_delete_options(&self) -> Result<Value, ApiError> {
        Ok(value!({
            "gracePeriodSeconds": self.number("gracePeriodSeconds")?,
            "propagationPolicy": self.all("propagationPolicy").next(),
            "orphanDependents": self.optional_flag("orphanDependents"),
            "dryRun": self.all("dryRun").collect::<Value>(),
            "preconditions": {"uid": self.all("uid").next(), "resourceVersion": self.all("resourceVersion").next()},
        }))
    }
}

/// Until `fieldManager` says otherwise, the manager is the program named in `User-Agent`.
pub(super) fn new_request(head: &Parts, seed: Seed) -> Request {
    let agent = head.headers.get(http::header::USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or_default();
    let program = agent.split('/').next().unwrap_or_default();
    Request { writer: Writer::Audited, ..Request::new(&program[..program.len().min(LONGEST_MANAGER)], seed) }
}

pub(super) fn read_delete_options(body: &Value, request: &mut Request) -> Result<DeleteOptions, ApiError> {
    request.options = body.clone();
    let mut faults = Faults::default();
    let (policy, orphans) = (body["propagationPolicy"].as_str(), body["orphanDependents"].as_bool());
    if let (Some(policy), Some(_)) = (policy, orphans) {
        let message = format!("Invalid value: {policy:?}: orphanDependents and deletionPropagation cannot be both set");
        faults.add("propagationPolicy", "FieldValueInvalid", message);
    }
    let propagation = match (policy, orphans) {
        (Some("Orphan"), _) | (None, Some(true)) => Some(Propagation::Orphan),
        (Some("Background"), _) | (None, Some(false)) => Some(Propagation::Background),
        (Some("Foreground"), _) => Some(Propagation::Foreground),
        (Some(other), _) => {
            faults.unsupported("propagationPolicy", other, &["Foreground", "Background", "Orphan", "nil"]);
            None
        }
        (None, None) => None,
    };
    request.is_dry_run = faults.is_dry_run(&body["dryRun"]);
    faults.refuse("DeleteOptions")?;
    let preconditions = &body["preconditions"];
    Ok(DeleteOptions {
        grace_seconds: body["gracePeriodSeconds"].as_int(),
        propagation,
        uid: preconditions["uid"].as_str().map(Into::into),
        // No stored object has revision 0, so a version that is no number fails as it should.
        revision: preconditions["resourceVersion"].as_str().map(|version| version.parse().unwrap_or(0)),
    })
}
