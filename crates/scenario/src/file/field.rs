//! Reads typed values out of a scenario file, and says where one is wrong.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use towtank_model::codec::yaml::Position;
use towtank_model::patch::merge_patch;
use towtank_model::{Duration, Value, time};

use crate::Problem;
use crate::document::{Document, Source};

/// A place in a file. It outlives the reading, as a step can still fail when it is played.
#[derive(Clone)]
pub struct Field {
    pub value: Value,
    document: Document,
    path: String,
    /// The same place in the variant that is merged over the file, and what the variant says there.
    overlay: Option<(String, Value)>,
    /// The places whose values a sweep gave, each with where the sweep has that value.
    swept: Arc<[(String, String)]>,
    /// Items of a list that were made elsewhere in the file.
    more_items: Vec<Field>,
    /// What [`Field::file`] has given for any field of this file.
    named_files: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Field {
    /// The whole of a file that holds one document.
    pub fn read(path: &Path) -> Result<Field, Problem> {
        let mut documents = Arc::new(Source::read(path)?).documents()?.into_iter();
        let (document, decoded) =
            documents.next().ok_or_else(|| Problem::in_file(path.display(), "the file is empty"))?;
        if let Some((second, _)) = documents.next() {
            return Err(second.problem("", "expected one document, and here is a second"));
        }
        if let Some(repeated) = decoded.duplicates.first() {
            return Err(document.problem(repeated, format!("{repeated} is given twice")));
        }
        Ok(Field {
            value: decoded.value,
            document,
            path: String::new(),
            overlay: None,
            swept: Arc::default(),
            named_files: Arc::default(),
            more_items: Vec::new(),
        })
    }

    /// Maps merge key by key, null removes a key, and anything else replaces what was there.
    pub fn merged_with(&self, variant: &Field) -> Field {
        let value = merge_patch(&self.value, &variant.value.entries().into());
        Field { value, overlay: Some((variant.path.clone(), variant.value.clone())), ..self.clone() }
    }

    /// The file as `changed`, in which `value` of a sweep has been put at `path`.
    pub fn swept(&self, changed: Value, path: String, value: &Field) -> Field {
        let swept = self.swept.iter().cloned().chain([(path, value.path.clone())]).collect();
        Field { value: changed, swept, ..self.clone() }
    }

    /// The same place, for a value that was made from what is written there.
    pub fn holding(&self, value: Value) -> Field {
        Field { value, ..self.clone() }
    }

    /// A list with more items, each of which keeps its own place.
    pub fn followed_by(self, items: &[Field]) -> Field {
        Field { more_items: items.to_vec(), ..self }
    }

    fn descend(&self, step: &str, pick: impl Fn(&Value) -> Value) -> Field {
        let overlay = self.overlay.as_ref().map(|(path, value)| (format!("{path}{step}"), pick(value)));
        Field {
            value: pick(&self.value),
            document: self.document.clone(),
            path: format!("{}{step}", self.path).trim_start_matches('.').into(),
            overlay: overlay.filter(|(_, value)| !value.is_null()),
            swept: self.swept.clone(),
            named_files: self.named_files.clone(),
            more_items: Vec::new(),
        }
    }

    pub fn get(&self, key: &str) -> Field {
        self.get_spelled(key, key)
    }

    fn get_spelled(&self, key: &str, spelling: &str) -> Field {
        self.descend(&format!(".{spelling}"), |map| map[key].clone())
    }

    fn written_path(&self) -> &str {
        let holds_this = |place: &str| {
            self.path.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let swept = self.swept.iter().find(|(place, _)| holds_this(place)).map(|(_, written)| written);
        swept.or(self.overlay.as_ref().map(|(path, _)| path)).unwrap_or(&self.path)
    }

    /// As `file:line:column`.
    pub fn place(&self) -> String {
        let Position { line, column } = self.position();
        format!("{}:{line}:{column}", self.document.file_name())
    }

    pub fn position(&self) -> Position {
        self.document.position(self.written_path())
    }

    pub fn problem(&self, cause: impl Display) -> Problem {
        self.document.problem(self.written_path(), cause)
    }

    /// For a place given from the top of the file, such as `profiles[0].plugins`.
    pub fn problem_at(&self, path: &str, cause: impl Display) -> Problem {
        self.document.problem(path, cause)
    }

    /// For a value that is missing or of the wrong sort.
    pub fn expected(&self, what: &str) -> Problem {
        let name = if self.path.is_empty() { "the file" } else { &self.path };
        self.problem(match &self.value {
            Value::Null => format!("{name} is missing: expected {what}"),
            Value::List(_) => format!("{name} must be {what}, not a list"),
            Value::Map(_) => format!("{name} must be {what}, not a map"),
            value => format!("{name} must be {what}, not {value}"),
        })
    }

    pub fn is_given(&self) -> bool {
        !self.value.is_null()
    }

    pub fn optional<T>(&self, read: impl FnOnce(&Field) -> Result<T, Problem>) -> Result<Option<T>, Problem> {
        self.is_given().then(|| read(self)).transpose()
    }

    /// A map's entries by key; none if the field is absent.
    pub fn entries(&self) -> Result<Vec<(String, Field)>, Problem> {
        if self.is_given() && self.value.as_map().is_none() {
            return Err(self.expected("a map"));
        }
        let entry = |key: &str| {
            let spelling = self.spelling(key);
            (spelling.to_owned(), self.get_spelled(key, spelling))
        };
        Ok(self.value.entries().keys().map(|key| entry(key)).collect())
    }

    /// YAML 1.1 reads the keys `on` and `off` as true and false, but to a scenario they are names.
    fn spelling<'a>(&self, key: &'a str) -> &'a str {
        let spellings: &[&str] = match key {
            "true" => &["on", "On", "ON", "yes", "Yes", "YES", "y", "Y"],
            "false" => &["off", "Off", "OFF", "no", "No", "NO", "n", "N"],
            _ => &[],
        };
        spellings
            .iter()
            .copied()
            .find(|spelling| self.get_spelled(key, spelling).position() != self.position())
            .unwrap_or(key)
    }

    /// Checks that this is a map with no other keys.
    pub fn allow_only(&self, known: &[&str]) -> Result<(), Problem> {
        match self.entries()?.into_iter().find(|(key, _)| !known.contains(&key.as_str())) {
            Some((key, field)) => {
                Err(field.problem(format!("unknown field {key:?}")).suggest(&key, known.iter().copied()))
            }
            None => Ok(()),
        }
    }

    /// A list's items; none if the field is absent.
    pub fn items(&self) -> Result<Vec<Field>, Problem> {
        if self.is_given() && self.value.as_list().is_none() {
            return Err(self.expected("a list"));
        }
        let item = |index: usize| self.descend(&format!("[{index}]"), |list| list[index].clone());
        Ok((0..self.value.items().len()).map(item).chain(self.more_items.iter().cloned()).collect())
    }

    pub fn text(&self) -> Result<&str, Problem> {
        self.value.as_str().ok_or_else(|| match self.value {
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => self.expected("a string").help("put it in quotes"),
            _ => self.expected("a string"),
        })
    }

    /// Text that passes one of the rules in [`towtank_model::names`].
    pub fn name(&self, rule: fn(&str) -> Vec<String>) -> Result<&str, Problem> {
        self.check(self.text()?, rule)
    }

    pub fn check<'a>(&self, text: &'a str, rule: fn(&str) -> Vec<String>) -> Result<&'a str, Problem> {
        rule(text).first().map_or(Ok(text), |complaint| Err(self.problem(format!("{text:?} is invalid: {complaint}"))))
    }

    pub fn count(&self, most: usize) -> Result<usize, Problem> {
        let count = self.value.as_int().and_then(|count| usize::try_from(count).ok()).filter(|count| *count <= most);
        count.ok_or_else(|| self.expected(&format!("a whole number from 0 to {most}")))
    }

    /// From 0 to `most`; `what` says so in words.
    pub fn number(&self, most: f64, what: &str) -> Result<f64, Problem> {
        let number = match self.value {
            Value::Int(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        };
        number.filter(|number| (0.0..=most).contains(number)).ok_or_else(|| self.expected(what))
    }

    pub fn duration(&self) -> Result<Duration, Problem> {
        let text = if self.value == Value::Int(0) { "0" } else { self.value.text() };
        let duration = time::parse_duration(text).ok().filter(|duration| !duration.is_negative());
        duration.ok_or_else(|| self.expected("a duration such as 90s, 1h30m or 2d"))
    }

    /// The path of one file. It is noted, as a scenario's identity covers what the file holds.
    pub fn file(&self) -> Result<PathBuf, Problem> {
        self.path().inspect(|path| self.named_files.lock().extend([path.clone()]))
    }

    pub fn named_files(&self) -> BTreeSet<PathBuf> {
        self.named_files.lock().clone()
    }

    /// A path that exists, taken from the folder of the file that names it.
    fn path(&self) -> Result<PathBuf, Problem> {
        let path = match self.text()? {
            "" => return Err(self.expected("a path")),
            "-" => return Ok("-".into()),
            path => Path::new(self.document.file_name()).with_file_name("").join(path),
        };
        path.metadata().map_err(|error| self.problem(format!("cannot read {}: {error}", path.display())))?;
        Ok(path)
    }

    /// One path to import, or a list of them.
    pub fn files(&self) -> Result<Vec<PathBuf>, Problem> {
        if self.value.as_str().is_some() {
            Ok(vec![self.path()?])
        } else {
            self.items()?.iter().map(Field::path).collect()
        }
    }
}
