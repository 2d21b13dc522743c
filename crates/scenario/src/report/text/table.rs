//! Columns of text.

use std::fmt;

/// A longer table is cut, so that a report on 100,000 Pods still fits a few screens.
pub const MOST_ROWS: usize = 24;

/// As [`write_whole`], but cut at [`MOST_ROWS`].
pub fn write(out: &mut fmt::Formatter, title: &str, header: &[&str], mut rows: Vec<Vec<String>>) -> fmt::Result {
    let total = rows.len();
    rows.truncate(MOST_ROWS);
    write_whole(out, title, header, rows)?;
    write_left_out(out, total, MOST_ROWS)
}

/// Writes a blank line, a title and the rows under it; nothing if there are no rows. What is empty takes no room.
pub fn write_whole(out: &mut fmt::Formatter, title: &str, header: &[&str], mut rows: Vec<Vec<String>>) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    if header.iter().any(|name| !name.is_empty()) {
        rows.insert(0, header.iter().map(ToString::to_string).collect());
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    writeln!(out, "{}{title}", if title.is_empty() { "" } else { "\n" })?;
    for row in &rows {
        let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
        let padded = cells.map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.chars().count()));
        writeln!(out, "  {}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}

pub fn write_left_out(out: &mut fmt::Formatter, total: usize, shown: usize) -> fmt::Result {
    towtank_model::wording::left_out(total, shown).map_or(Ok(()), |rest| writeln!(out, "  ... {rest}"))
}
