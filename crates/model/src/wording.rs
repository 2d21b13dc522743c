//! Phrases that several answers and reports share.

/// The line that ends a list of which only `shown` are printed, if that leaves any out.
pub fn left_out(total: usize, shown: usize) -> Option<String> {
    (total > shown).then(|| format!("and {} more, which -o json lists", total - shown))
}
