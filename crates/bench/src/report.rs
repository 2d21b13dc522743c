//! The figures side by side, with ratios.

use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};

/// One measurement of one control plane.
pub struct Figure {
    name: String,
    unit: &'static str,
    value: f64,
}

/// A column for each control plane. The first is the one that the others are compared with.
pub struct Report {
    columns: Vec<String>,
    rows: Vec<Row>,
}

struct Row {
    name: String,
    unit: &'static str,
    values: Vec<Option<f64>>,
}

impl Figure {
    pub fn milliseconds(name: impl Into<String>, time: Duration) -> Self {
        Self { name: name.into(), unit: "ms", value: time.as_nanos() as f64 / 1e6 }
    }

    pub fn seconds(name: impl Into<String>, time: Duration) -> Self {
        Self { name: name.into(), unit: "s", value: time.as_secs_f64() }
    }

    pub fn plain(name: impl Into<String>, unit: &'static str, value: f64) -> Self {
        Self { name: name.into(), unit, value }
    }

    pub fn mebibytes(name: impl Into<String>, bytes: u64) -> Self {
        Self { name: name.into(), unit: "MiB", value: bytes as f64 / f64::from(1 << 20) }
    }
}

impl Report {
    pub fn new(columns: Vec<String>) -> Self {
        Self { columns, rows: Vec::new() }
    }

    pub fn add(&mut self, column: usize, figures: Vec<Figure>) {
        for Figure { name, unit, value } in figures {
            let index = self.rows.iter().position(|row| row.name == name).unwrap_or_else(|| {
                self.rows.push(Row { name, unit, values: vec![None; self.columns.len()] });
                self.rows.len() - 1
            });
            self.rows[index].values[column] = Some(value);
        }
    }

    pub fn rows_as_json(&self) -> Value {
        let result =
            |row: &Row, (column, name)| json!({"of": name, "value": row.values[column], "ratio": row.ratio(column)});
        let results = |row| self.columns.iter().enumerate().map(|column| result(row, column)).collect::<Value>();
        self.rows.iter().map(|row| json!({"name": row.name, "unit": row.unit, "results": results(row)})).collect()
    }
}

impl Row {
    /// How many times less than the first column this one takes.
    fn ratio(&self, column: usize) -> Option<f64> {
        Some(self.values[0]? / self.values[column]?).filter(|ratio| column > 0 && ratio.is_finite())
    }

    fn cell(&self, column: usize) -> String {
        match (self.values[column], self.ratio(column)) {
            (None, _) => "-".into(),
            (Some(value), None) => three_digits(value),
            (Some(value), Some(ratio)) => format!("{} ({}×)", three_digits(value), three_digits(ratio)),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![(String::new(), self.columns.clone())];
        for row in &self.rows {
            let cells = (0..self.columns.len()).map(|column| row.cell(column)).collect();
            lines.push((format!("{} ({})", row.name, row.unit), cells));
        }
        let label_width = widest(lines.iter().map(|(label, _)| label));
        for (label, cells) in &lines {
            write!(formatter, "{label:label_width$}")?;
            for (column, cell) in cells.iter().enumerate() {
                let width = widest(lines.iter().map(|(_, cells)| &cells[column]));
                write!(formatter, "   {cell:>width$}")?;
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| text.chars().count()).max().unwrap_or(0)
}

/// Runs differ by more than a thousandth, so more digits would be noise.
fn three_digits(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_are_against_the_first_column_where_it_has_a_figure() {
        let mut report = Report::new(vec!["other".into(), "towtank".into()]);
        report.add(1, vec![Figure::milliseconds("ready", Duration::from_micros(250))]);
        report.add(0, vec![Figure::mebibytes("memory", 300 << 20)]);
        report.add(1, vec![Figure::mebibytes("memory", 12 << 20)]);
        let table = [
            "               other        towtank\n",
            "ready (ms)         -          0.250\n",
            "memory (MiB)     300   12.0 (25.0×)\n",
        ];
        assert_eq!(report.to_string(), table.concat());
        assert_eq!(report.rows_as_json()[1]["results"][1], json!({"of": "towtank", "value": 12.0, "ratio": 25.0}));
    }
}
