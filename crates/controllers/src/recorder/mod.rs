//! Turns what happened into writes of Events, by the rules of client-go's two recorders.
//!
//! The caller gives the time, carries out each [`Delivery`] and says how it ended. Every occurrence ends in exactly one
//! of the [`Counts`].

mod occurrence;
mod outbox;
mod recent;
mod repeats;
mod series;
#[cfg(test)]
mod tests;

use occurrence::Names;
pub use occurrence::{Occurrence, Style};
use outbox::Outbox;
pub use outbox::{Counts, Delivery, Fate};
use repeats::Repeats;
use series::Series;
use towtank_model::Timestamp;

pub struct Correlator {
    names: Names,
    repeats: Repeats,
    series: Series,
    outbox: Outbox,
}

impl Correlator {
    /// At most `capacity` Events wait to be written; what would need another is dropped.
    pub fn new(capacity: usize) -> Correlator {
        let (names, repeats, series) = Default::default();
        Correlator { names, repeats, series, outbox: Outbox::new(capacity) }
    }

    pub fn record(&mut self, occurrence: &Occurrence, now: Timestamp) {
        match occurrence.style {
            Style::Core => match self.repeats.observe(occurrence, &mut self.names, now) {
                Some(delivery) => self.outbox.offer(delivery),
                None => self.outbox.counts.filtered += 1,
            },
            Style::Series { .. } => self.series.observe(occurrence, &mut self.names, now, &mut self.outbox),
        }
    }

    /// Whether the next occurrence is sure not to be dropped.
    pub fn has_room(&self) -> bool {
        self.outbox.has_room()
    }

    /// Up to `most` writes that are due, each of another Event. Finish them before taking more, or an older count could
    /// overtake a newer one.
    pub fn take(&mut self, most: usize, now: Timestamp) -> Vec<Delivery> {
        self.series.release(now, &mut self.outbox);
        self.outbox.take(most)
    }

    pub fn finish(&mut self, delivery: &Delivery, fate: Fate) {
        self.outbox.counts.add(fate, delivery.occurrences);
    }

    /// When [`Correlator::take`] will have more, once it has returned nothing.
    pub fn wake_at(&self) -> Option<Timestamp> {
        self.series.wake_at()
    }

    pub fn counts(&self) -> Counts {
        self.outbox.counts
    }
}
