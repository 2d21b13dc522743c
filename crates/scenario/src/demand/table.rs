//! A CSV file as a spreadsheet saves it.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::MOST_ENTRIES;
use super::cell::{Cell, proven_decimal_mark};
use crate::Problem;
use crate::document::Source;
use crate::file::Field;

/// How many rows are looked at to find the separator and the header.
const SAMPLE: usize = 30;

pub struct Table {
    pub file: String,
    pub header: Row,
    pub rows: Vec<Row>,
    /// `None` if neither the scenario nor any cell tells.
    pub decimal_mark: Option<char>,
    pub separator: u8,
}

pub struct Row {
    pub line: usize,
    cells: StringRecord,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }
}

impl Table {
    /// The file that `source` names under `key`.
    pub fn read(source: &Field, key: &str) -> Result<Table, Problem> {
        let file = Source::read(&source.get(key).file()?)?;
        file.check_is_text()?;
        let splits = |separator| rows(&file.text, separator).take(SAMPLE).filter(|row| row.cells.len() > 1).count();
        let separator = b"\t;,|".iter().copied().min_by_key(|separator| Reverse(splits(*separator))).unwrap_or(b',');
        let widest = rows(&file.text, separator).take(SAMPLE).map(|row| row.filled()).max().unwrap_or_default();
        // A title above the header fills few cells.
        let mut rows = rows(&file.text, separator).skip_while(|row| row.filled() * 2 <= widest);
        let header = rows.next().ok_or_else(|| Problem::in_file(&file.name, "the file is empty"))?;
        let rows: Vec<Row> = rows.take(MOST_ENTRIES + 1).collect();
        let decimal_mark = (source.get("decimalMark").optional(read_mark)?)
            .or_else(|| rows.iter().flat_map(|row| &row.cells).find_map(proven_decimal_mark));
        let table = Table { file: file.name.clone(), header, rows, decimal_mark, separator };
        table.check_rows()?;
        Ok(table)
    }

    fn check_rows(&self) -> Result<(), Problem> {
        if !(1..=MOST_ENTRIES).contains(&self.rows.len()) {
            return Err(Problem::in_file(&self.file, format!("expected a header and 1 to {MOST_ENTRIES} rows")));
        }
        let width = self.header.cells.len();
        for row in &self.rows {
            if let Some(column) = (width..row.cells.len()).find(|column| !row.text(*column).is_empty()) {
                let problem = self.cell(row, column).problem(format!("the header has only {width} columns"));
                return Err(problem.help("a cell that holds the separator needs quotes"));
            }
            if let Some(column) = row.cells.iter().position(|cell| cell.matches('\n').count() > SAMPLE) {
                return Err(self.cell(row, column).problem("this cell's quote is never closed"));
            }
        }
        let is_total = |row: &&Row| ["total", "sum"].iter().any(|word| row.text(0).eq_ignore_ascii_case(word));
        match self.rows.last().filter(is_total) {
            Some(row) => Err(self.cell(row, 0).problem("the last row seems to sum up the others: remove it")),
            None => Ok(()),
        }
    }

    pub fn cell<'a>(&'a self, row: &'a Row, column: usize) -> Cell<'a> {
        Cell { table: self, line: row.line, column, text: row.text(column) }
    }

    /// The columns that have a heading.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        (0..self.header.cells.len()).filter(|column| !self.header.text(*column).is_empty())
    }

    /// Letter case, spaces and underscores do not count.
    pub fn find(&self, name: &str) -> Result<Option<usize>, Problem> {
        let plain =
            |name: &str| name.to_lowercase().replace(|letter: char| letter.is_whitespace() || letter == '_', "");
        let mut found = self.columns().filter(|column| plain(self.header.text(*column)) == plain(name));
        match (found.next(), found.next()) {
            (_, Some(second)) => Err(self.cell(&self.header, second).problem("two columns have this name")),
            (first, None) => Ok(first),
        }
    }

    /// The column that a field of the scenario names.
    pub fn column(&self, field: &Field) -> Result<usize, Problem> {
        let name = field.value.as_str().ok_or_else(|| field.expected("the name of a column"))?;
        self.find(name)?.ok_or_else(|| self.lacks(name, field))
    }

    pub fn lacks(&self, name: &str, field: &Field) -> Problem {
        let problem = field.problem(format!("{}:{} has no column {name:?}", self.file, self.header.line));
        problem.suggest(name, self.columns().map(|column| self.header.text(column)))
    }
}

/// Those that hold something. The text is UTF-8 and rows may differ in length, so the reader has no errors to give.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    let row = |cells: StringRecord| {
        // A position lies before the empty lines that the reader passed over.
        let line = cells.position().map_or(0, |position| {
            let rest = text.as_bytes().iter().skip(position.byte() as usize);
            position.line() as usize + rest.take_while(|byte| **byte == b'\n').count()
        });
        Row { line, cells }
    };
    builder.from_reader(text.as_bytes()).into_records().flatten().map(row).filter(|row| row.filled() > 0)
}

fn read_mark(mark: &Field) -> Result<char, Problem> {
    match mark.value.text() {
        "." => Ok('.'),
        "," => Ok(','),
        _ => Err(mark.expected(r#""." or ",""#)),
    }
}
