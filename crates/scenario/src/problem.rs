//! What is wrong with a user's input: where, what, and what to do.

use std::fmt;

use towtank_model::codec::yaml::Position;

/// Bad input. It prints as `file:line:column: cause`, then perhaps a line of help.
#[derive(Debug)]
pub struct Problem {
    place: String,
    cause: String,
    help: Option<String>,
    note: Option<Box<str>>,
}

impl Problem {
    /// A problem that no file is to blame for.
    pub(crate) fn new(cause: impl fmt::Display) -> Problem {
        Problem { place: String::new(), cause: cause.to_string(), help: None, note: None }
    }

    pub(crate) fn in_file(file: impl fmt::Display, cause: impl fmt::Display) -> Problem {
        Problem { place: format!("{file}: "), ..Problem::new(cause) }
    }

    pub(crate) fn at(file: &str, position: Position, cause: impl fmt::Display) -> Problem {
        Problem::in_file(format_args!("{file}:{}:{}", position.line, position.column), cause)
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Problem {
        Problem { help: Some(help.into()), ..self }
    }

    pub(crate) fn note(self, note: impl fmt::Display) -> Problem {
        Problem { note: Some(note.to_string().into()), ..self }
    }

    /// Names the known word that `given` is likeliest a slip for, or else all of them if they are few.
    pub(crate) fn suggest<'a>(self, given: &str, known: impl IntoIterator<Item = &'a str>) -> Problem {
        let known: Vec<&str> = known.into_iter().collect();
        Problem { help: towtank_model::names::suggestion(given, &known).or(self.help), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", self.place, self.cause)?;
        self.help.iter().try_for_each(|help| write!(formatter, "\n help: {help}"))?;
        self.note.iter().try_for_each(|note| write!(formatter, "\n note: {note}"))
    }
}

impl std::error::Error for Problem {}
