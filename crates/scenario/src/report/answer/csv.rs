//! The runs as a table for a spreadsheet.

use std::collections::BTreeSet;
use std::io::{self, Write};

use crate::Report;

impl Report {
    /// One row for each variant and seed. A figure that a run lacks is an empty cell.
    pub fn write_csv(&self, mut out: impl Write) -> io::Result<()> {
        let figures: BTreeSet<_> = self.runs.iter().flat_map(|run| run.tally.figures.keys()).collect();
        let settings = self.runs.first().into_iter().flat_map(|run| &run.sweep).map(|(setting, _)| as_text(setting));
        let header = ["variant".into(), "seed".into()].into_iter().chain(settings);
        // In memory, since the csv crate would hide what kind of error `out` gives.
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(header.chain(figures.iter().map(ToString::to_string)))?;
        for run in &self.runs {
            let identity = [as_text(run.variant.as_deref().unwrap_or_default()), run.seed.to_string()];
            let settings = run.sweep.iter().map(|(_, value)| as_text(value));
            let values = figures.iter().map(|figure| run.tally.figures.get(figure).map(f64::to_string));
            table.write_record(identity.into_iter().chain(settings).chain(values.map(Option::unwrap_or_default)))?;
        }
        table.flush()?;
        out.write_all(table.get_ref())
    }
}

/// A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
fn as_text(text: &str) -> String {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !text.parse().is_ok_and(f64::is_finite) { format!("'{text}") } else { text.into() }
}
