//! Faults of compilation, in the form in which kube-apiserver prints them.

use cel::common::ast::SourceInfo;
use cel::parser::ParseErrors;

const MOST_SHOWN: usize = 100;
const LONGEST_LINE_SHOWN: usize = 16_384;

/// Each with the number of the expression at fault.
#[derive(Default)]
pub struct Faults(Vec<(u64, String)>);

impl Faults {
    pub fn add(&mut self, id: u64, message: String) {
        if self.0.len() < MOST_SHOWN {
            self.0.push((id, message));
        }
    }

    pub fn into_result(self, places: &SourceInfo) -> Result<(), String> {
        let source = places.source.as_str();
        let offset = |id| places.offset_for(id).map_or(0, |(start, _)| start as usize);
        let mut faults: Vec<_> = self.0.into_iter().map(|(id, message)| (offset(id), message)).collect();
        faults.sort_by_key(|(offset, _)| *offset);
        let shown = faults.iter().map(|(offset, message)| {
            let before = &source[..source.floor_char_boundary(*offset)];
            let column = before.chars().rev().take_while(|letter| *letter != '\n').count();
            show(source, before.split('\n').count(), column, message)
        });
        if faults.is_empty() { Ok(()) } else { Err(shown.collect::<Vec<_>>().join("\n")) }
    }
}

pub fn of_syntax(source: &str, errors: &ParseErrors) -> String {
    let shown = errors.errors.iter().take(MOST_SHOWN).map(|error| {
        let (line, column) = (error.pos.0.unsigned_abs(), error.pos.1.unsigned_abs());
        show(source, line.max(1), column.saturating_sub(1), &error.msg)
    });
    shown.collect::<Vec<_>>().join("\n")
}

/// Lines count from 1, and columns from 0.
fn show(source: &str, line: usize, column: usize, message: &str) -> String {
    let head = format!("ERROR: <input>:{line}:{}: {message}", column + 1);
    let Some(text) = source.split('\n').nth(line - 1).filter(|text| text.len() <= LONGEST_LINE_SHOWN) else {
        return head;
    };
    let lead: String = text.chars().take(column).map(|letter| if letter.is_ascii() { '.' } else { '．' }).collect();
    let pointer = if text.chars().nth(column).is_none_or(|letter| letter.is_ascii()) { '^' } else { '＾' };
    format!("{head}\n | {}\n | {lead}{pointer}", text.replace('\t', " "))
}
