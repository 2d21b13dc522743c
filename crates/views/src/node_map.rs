//! Many Nodes as squares, in three paths however many there are. The script finds the Node under the pointer.

use std::fmt::Write;

use maud::{Markup, html};

use crate::count;

/// The side of a square, which with its gap takes twelve units. A square is filled in tenths.
const SIDE: usize = 10;
const PITCH: usize = 12;

pub struct Cell<'a> {
    pub name: &'a str,
    pub percent_full: usize,
    pub health: Health,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Ready,
    Cordoned,
    /// Its kubelet is silent, and the control plane has yet to notice.
    Failed,
    NotReady,
}

impl Health {
    pub fn label(self) -> &'static str {
        ["Ready", "Cordoned", "Failed", "Not ready"][self as usize]
    }
}

/// Blocks that stand side by side should have the same `columns`.
pub fn node_map(cells: &[Cell], columns: usize) -> Markup {
    let (mut fills, mut signs, mut facts) = (String::new(), String::new(), String::new());
    for (place, Cell { name, percent_full, health }) in cells.iter().enumerate() {
        let (x, y) = (place % columns * PITCH, place / columns * PITCH);
        let filled = percent_full.div_ceil(100 / SIDE).min(SIDE);
        let _ = match health {
            Health::Ready if filled == 0 => Ok(()),
            Health::Ready => write!(fills, "M{x} {}h{SIDE}v-{filled}H{x}", y + SIDE),
            Health::Cordoned => write!(signs, "M{} {}h8", x + 1, y + 5),
            Health::Failed | Health::NotReady => write!(signs, "M{} {}l8 8m0-8l-8 8", x + 1, y + 1),
        };
        // No Node's name has a comma or a bar.
        let _ = write!(facts, "{name},{percent_full},{}|", if *health == Health::Ready { "" } else { health.label() });
    }
    // A row of squares is one dashed line.
    let rows = cells.chunks(columns).enumerate();
    let grounds: String =
        rows.map(|(row, cells)| format!("M0 {}h{}", row * PITCH + SIDE / 2, cells.len() * PITCH)).collect();
    html! {
        svg.node-map role="img" tabindex="0" data-columns=(columns) data-nodes=(facts.trim_end_matches('|'))
            aria-label={ "Map of " (count(cells.len(), "Node")) ". The arrow keys pick one, and Enter opens it." }
            viewBox={ "-1 -1 " (columns * PITCH) " " (cells.len().div_ceil(columns) * PITCH) } {
            path.grounds d=(grounds) {}
            path.fills d=(fills) {}
            path.signs d=(signs) {}
            rect.pointed width=(SIDE) height=(SIDE) {}
        }
    }
}
