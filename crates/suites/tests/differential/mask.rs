//! Hides what differs from run to run.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Each pattern with what replaces it, in order.
static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let patterns = [
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UID"),
        (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d| [-+]\d{4} \w+)", "TIME"),
        (r"\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d [-+]\d{4}", "TIME"),
        (r"\b\d{1,3}(\.\d{1,3}){3}\b", "IP"),
        // A template's hash, or the minute in the name of a CronJob's Job. Either can be eight digits.
        (r"\b([4-9bcdf]{6,10}|\d{8})\b", "HASH"),
        (r"-[bcdfghjklmnpqrstvwxz24-9]{5}\b", "-*****"),
    ];
    let compile = |pattern| Regex::new(&format!("(?-u){pattern}")).expect("the patterns are valid");
    patterns.map(|(pattern, replacement)| (compile(pattern), replacement)).into()
});

pub struct Mask {
    /// What a script spells out is the same in every run, and stays.
    literals: BTreeSet<String>,
    own_patterns: Vec<Regex>,
}

impl Mask {
    pub fn new(script: &str) -> Self {
        let found = PATTERNS.iter().flat_map(|(pattern, _)| pattern.find_iter(script));
        Self { literals: found.map(|found| found.as_str().into()).collect(), own_patterns: Vec::new() }
    }

    pub fn add(&mut self, pattern: &Regex) {
        self.own_patterns.push(pattern.clone());
    }

    pub fn apply(&self, text: &str) -> String {
        let mut text = text.replace('\n', "\\n");
        for (pattern, replacement) in PATTERNS.iter() {
            let replace = |found: &Captures| {
                if self.literals.contains(&found[0]) { found[0].to_owned() } else { (*replacement).to_owned() }
            };
            text = pattern.replace_all(&text, replace).into_owned();
        }
        self.own_patterns.iter().fold(text, |text, pattern| pattern.replace_all(&text, "*").into_owned())
    }

    /// Masked and sorted, with equal texts counted.
    pub fn tally(&self, texts: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut texts: Vec<_> = texts.into_iter().map(|text| self.apply(&text)).collect();
        texts.sort();
        let counted = |equal: &[String]| match equal {
            [one] => one.clone(),
            _ => format!("{}× {}", equal.len(), equal[0]),
        };
        texts.chunk_by(String::eq).map(counted).collect()
    }
}
