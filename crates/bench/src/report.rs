//! The figures side by side, with ratios.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};

/// One measurement of one control plane.
pub struct Figure {
    name: String,
    unit: &'static str,
    value: f64,
    floor: Option<f64>,
    mean: Option<&'static str>,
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
    floor: Option<Floor>,
    mean: Option<&'static str>,
}

#[derive(Clone, Copy)]
struct Floor {
    value: f64,
    /// How many times as much towtank takes.
    multiple: f64,
}

impl Figure {
    pub fn milliseconds(name: impl Into<String>, time: Duration) -> Self {
        Self::plain(name, "ms", time.as_nanos() as f64 / 1e6)
    }

    pub fn seconds(name: impl Into<String>, time: Duration) -> Self {
        Self::plain(name, "s", time.as_secs_f64())
    }

    pub fn plain(name: impl Into<String>, unit: &'static str, value: f64) -> Self {
        Self { name: name.into(), unit, value, floor: None, mean: None }
    }

    pub fn mebibytes(name: impl Into<String>, bytes: u64) -> Self {
        Self::plain(name, "MiB", bytes as f64 / f64::from(1 << 20))
    }

    /// For a figure in milliseconds: what a server that does no work takes for the same traffic.
    pub fn above(self, floor: Option<Duration>) -> Self {
        Self { floor: floor.map(|time| Self::milliseconds("", time).value), ..self }
    }

    /// Counts it in the geometric mean of that name.
    pub fn among(self, mean: &'static str) -> Self {
        Self { mean: Some(mean), ..self }
    }
}

impl Report {
    pub fn new(columns: Vec<String>) -> Self {
        Self { columns, rows: Vec::new() }
    }

    pub fn of_towtank(figures: Vec<Figure>) -> Self {
        let mut report = Self::new(vec!["towtank".into()]);
        report.add(0, figures);
        report
    }

    pub fn add(&mut self, column: usize, figures: Vec<Figure>) {
        for Figure { name, unit, value, floor, mean } in figures {
            let index = self.rows.iter().position(|row| row.name == name).unwrap_or_else(|| {
                self.rows.push(Row { name, unit, values: vec![None; self.columns.len()], floor: None, mean });
                self.rows.len() - 1
            });
            let row = &mut self.rows[index];
            row.values[column] = Some(value);
            row.floor = floor.map(|floor| Floor { value: floor, multiple: value / floor }).or(row.floor);
        }
    }

    /// The ratio of two columns' geometric means is the geometric mean of their ratios.
    pub fn add_means(&mut self) {
        for mean in self.rows.iter().filter_map(|row| row.mean).collect::<BTreeSet<_>>() {
            let rows: Vec<&Row> = self.rows.iter().filter(|row| row.mean == Some(mean)).collect();
            let of_column = |column: usize| {
                let logarithms: Option<f64> = rows.iter().map(|row| row.values[column].map(f64::ln)).sum();
                logarithms.map(|sum| (sum / rows.len() as f64).exp())
            };
            let (name, values) = (
                format!("{mean}: geometric mean of {} rows", rows.len()),
                (0..self.columns.len()).map(of_column).collect(),
            );
            self.rows.push(Row { name, unit: rows[0].unit, values, floor: None, mean: None });
        }
    }

    pub fn rows_as_json(&self) -> Value {
        let result =
            |row: &Row, (column, name)| json!({"of": name, "value": row.values[column], "ratio": row.ratio(column)});
        let results = |row| self.columns.iter().enumerate().map(|column| result(row, column)).collect::<Value>();
        let as_json = |row: &Row, results: Value| json!({"name": row.name, "unit": row.unit, "results": results, "floor": row.floor.map(|floor| floor.value)});
        self.rows.iter().map(|row| as_json(row, results(row))).collect()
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

    fn floor_cell(&self) -> String {
        let cell =
            |Floor { value, multiple }| format!("{} (towtank {}× it)", three_digits(value), three_digits(multiple));
        self.floor.map_or("-".into(), cell)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_floors = self.rows.iter().any(|row| row.floor.is_some());
        let headings = self.columns.iter().cloned().chain(has_floors.then(|| "floor".into()));
        let mut lines = vec![(String::new(), headings.collect::<Vec<_>>())];
        for row in &self.rows {
            let cells = (0..self.columns.len()).map(|column| row.cell(column));
            let cells = cells.chain(has_floors.then(|| row.floor_cell()));
            lines.push((format!("{} ({})", row.name, row.unit), cells.collect()));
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

    #[test]
    fn a_mean_needs_all_its_rows_and_a_floor_is_compared_with_its_own_column() {
        let time = |name, milliseconds| Figure::milliseconds(name, Duration::from_millis(milliseconds)).among("m");
        let mut report = Report::new(vec!["x".into(), "y".into(), "z".into()]);
        report.add(0, vec![time("a", 16), time("b", 1600)]);
        report.add(1, vec![time("a", 8).above(Some(Duration::from_millis(2))), time("b", 8)]);
        report.add(2, vec![time("a", 1)]);
        report.add_means();
        assert_eq!([0, 1, 2].map(|column| report.rows[2].cell(column)), ["160", "8.00 (20.0×)", "-"].map(String::from));
        assert_eq!(report.rows[0].floor_cell(), "2.00 (towtank 4.00× it)");
    }
}
