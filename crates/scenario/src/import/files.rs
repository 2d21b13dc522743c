//! Finds the files that a path names, and reads their objects.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::{Import, logs};
use crate::Problem;
use crate::document::Source;

/// How a file came to be read. A folder may hold files of any sort, but one that the user names has to hold objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    Named,
    InFolder,
}

impl Import {
    pub(super) fn read_path(&mut self, path: &Path) -> Result<(), Problem> {
        if path == Path::new("-") {
            let (name, mut bytes) = ("standard input", Vec::new());
            std::io::stdin().read_to_end(&mut bytes).map_err(|error| Problem::in_file(name, error))?;
            self.read_bytes(name, &bytes)
        } else if path.is_dir() {
            self.read_folder(path)
        } else {
            self.read_source(Source::read(path)?, Found::Named)
        }
    }

    /// Adds what a file of this name and content would.
    pub fn read_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<(), Problem> {
        self.read_source(Source::new(name.into(), bytes), Found::Named)
    }

    fn read_folder(&mut self, folder: &Path) -> Result<(), Problem> {
        let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_file() && may_hold_objects(entry.path()) => {
                    self.read_source(Source::read(entry.path())?, Found::InFolder)?;
                }
                Ok(entry) => self.summary.skipped.add("not a .json, .yaml or .yml file", entry.path().display()),
                Err(error) => {
                    let path = error.path().unwrap_or(folder);
                    // Support bundles link to their logs, and unpacking often breaks those links.
                    if !path.is_symlink() || may_hold_objects(path) {
                        return Err(Problem::new(error));
                    }
                    self.summary.skipped.add("a link that leads nowhere, or in a circle", path.display());
                }
            }
        }
        Ok(())
    }

    fn read_source(&mut self, mut source: Source, found: Found) -> Result<(), Problem> {
        for _ in 0..logs::blank_out(&mut source.text) {
            self.summary.skipped.add("a container's log", &source.name);
        }
        let source = Arc::new(source);
        let documents = match source.documents() {
            Err(_) if found == Found::InFolder && !speaks_of_objects(&source.text) => {
                self.summary.skipped.add("neither JSON nor YAML, and with no trace of an object", &source.name);
                return Ok(());
            }
            documents => documents?,
        };
        if documents.is_empty() {
            self.summary.skipped.add("an empty file", &source.name);
        }
        documents.into_iter().try_for_each(|(document, decoded)| self.read_document(document, decoded, found))
    }
}

fn may_hold_objects(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["json", "yaml", "yml"].iter().any(|known| end.eq_ignore_ascii_case(known)))
}

fn speaks_of_objects(text: &str) -> bool {
    ["apiVersion", "kind:", "\"kind\"", "metadata:", "\"metadata\""].iter().any(|word| text.contains(word))
}
