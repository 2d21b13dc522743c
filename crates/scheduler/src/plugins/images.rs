use crate::plugin::{Context, Scorer, Scores, percent};
use crate::{NodeInfo, PodInfo};

/// Prefers nodes that hold the Pod's images. A rare image counts for less, so that its few nodes are not swamped.
pub struct ImageLocality;

const SMALLEST_GAIN: i64 = 23 << 20;
const LARGEST_GAIN_FOR_EACH_CONTAINER: i64 = 1000 << 20;

impl Scorer for ImageLocality {
    fn name(&self) -> &'static str {
        "ImageLocality"
    }

    fn score(&self, pod: &PodInfo, feasible: &[&NodeInfo], context: Context) -> Option<Scores> {
        let (spec, mut gains) = (pod.view().spec(), vec![0_i64; feasible.len()]);
        if context.census.images.is_empty() {
            return Some(Scores::as_they_are(gains));
        }
        let containers: Vec<_> = spec.containers().chain(spec.init_containers()).collect();
        let names = containers.iter().map(|container| with_tag(container.0["image"].text()));
        for image in names.filter_map(|name| context.census.images.get(&name)) {
            for (gain, node) in gains.iter_mut().zip(feasible) {
                let share =
                    image.holders.get(&node.name).map_or(0.0, |holders| *holders as f64 / context.nodes.len() as f64);
                *gain = gain.saturating_add((image.size as f64 * share) as i64);
            }
        }
        let largest = LARGEST_GAIN_FOR_EACH_CONTAINER * containers.len() as i64;
        let score = |gain: i64| percent(gain.min(largest).saturating_sub(SMALLEST_GAIN), largest - SMALLEST_GAIN);
        Some(Scores::as_they_are(gains.into_iter().map(score).collect()))
    }
}

/// A colon before the last slash belongs to a registry's port.
fn with_tag(image: &str) -> String {
    if image.rfind(':') <= image.rfind('/') { format!("{image}:latest") } else { image.into() }
}
