//! The small parts that views are made of.

use maud::{Markup, Render, html};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

/// Each tone has a sign as well as a colour.
pub fn badge(tone: Tone, text: impl Render) -> Markup {
    let (class, sign) = match tone {
        Tone::Plain => ("plain", ""),
        Tone::Good => ("good", "✓ "),
        Tone::Warning => ("warning", "▲ "),
        Tone::Bad => ("bad", "✕ "),
    };
    html! { span.badge.(class) { span aria-hidden="true" { (sign) } (text) } }
}

pub fn section(id: &str, title: &str, content: Markup) -> Markup {
    html! { section id=(id) { h2 { (title) } (content) } }
}

pub fn nothing(text: impl Render) -> Markup {
    html! { p.nothing { (text) } }
}

/// One large figure, to go inside a `dl.tiles`.
pub fn tile(label: &str, value: impl Render, detail: impl Render) -> Markup {
    html! { div { dt { (label) } dd.value { (value) } dd.detail { (detail) } } }
}

/// It scrolls sideways, also by keyboard, where the window is too narrow for it.
pub fn table(label: &str, head: Markup, rows: Markup) -> Markup {
    html! {
        div.scroll role="region" aria-label=(label) tabindex="0" { table { thead { tr { (head) } } tbody { (rows) } } }
    }
}

/// A bar that is filled to `share`, from 0 to 1. Its figure must stand beside it.
pub fn meter(share: f64) -> Markup {
    html! { svg.meter aria-hidden="true" { rect width=(percent(share.clamp(0.0, 1.0))) height="100%" {} } }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{}%", (share * 1e5).round() / 1e3)
}

/// To about three figures, with commas between thousands.
pub fn number(value: f64) -> String {
    let scale = match value.abs() {
        ..0.1 => 1000.0,
        ..10.0 => 100.0,
        ..100.0 => 10.0,
        _ => 1.0,
    };
    let mut text = ((value * scale).round() / scale + 0.0).to_string();
    if value >= 999.5 {
        (1..text.len()).rev().skip(2).step_by(3).for_each(|place| text.insert(place, ','));
    }
    text
}

/// Such as `1 Pod` or `1,500 Pods`.
pub fn count(amount: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(amount as f64), if amount == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        let values = [-0.0, 0.0194, 3.061, 12.24, 999.4, 999.6, 150_000.0, 1_234_567.0];
        assert_eq!(values.map(number), ["0", "0.019", "3.06", "12.2", "999", "1,000", "150,000", "1,234,567"]);
    }
}
