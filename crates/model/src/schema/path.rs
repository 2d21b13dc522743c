use std::fmt;

/// A place in an object, such as `spec.containers[0].env[HOME]`. It lives on the stack and becomes text only if
/// something is wrong there.
#[derive(Clone, Copy, Debug)]
pub enum FieldPath<'a> {
    Root,
    Field(&'a FieldPath<'a>, &'a str),
    Index(&'a FieldPath<'a>, usize),
    Key(&'a FieldPath<'a>, &'a str),
}

/// Kubernetes names at most this many unknown or repeated fields.
const MOST_NOTED: usize = 100;

impl<'a> FieldPath<'a> {
    pub fn field(&'a self, name: &'a str) -> FieldPath<'a> {
        FieldPath::Field(self, name)
    }

    pub fn index(&'a self, index: usize) -> FieldPath<'a> {
        FieldPath::Index(self, index)
    }

    pub fn key(&'a self, key: &'a str) -> FieldPath<'a> {
        FieldPath::Key(self, key)
    }

    pub fn note_in(&self, paths: &mut Vec<String>) {
        if paths.len() < MOST_NOTED {
            paths.push(self.to_string());
        }
    }
}

impl fmt::Display for FieldPath<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            FieldPath::Root => Ok(()),
            FieldPath::Field(FieldPath::Root, name) => formatter.write_str(name),
            FieldPath::Field(parent, name) => write!(formatter, "{parent}.{name}"),
            FieldPath::Index(parent, index) => write!(formatter, "{parent}[{index}]"),
            FieldPath::Key(parent, key) => write!(formatter, "{parent}[{key}]"),
        }
    }
}
