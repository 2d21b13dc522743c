//! The cluster's limits on cores, memory and GPUs.

use towtank_model::views::Node;
use towtank_scheduler::Amounts;

use crate::Flags;
use crate::flags::Bounds;
use crate::picture::gpus;

/// Where providers and NVIDIA's operator name a Node's type of GPU.
const GPU_LABELS: [&str; 4] =
    ["cloud.google.com/gke-accelerator", "k8s.amazonaws.com/accelerator", "accelerator", "nvidia.com/gpu.product"];

struct Limit<'a> {
    /// `cpu`, `memory` or a type of GPU.
    name: &'a str,
    bounds: Bounds,
    total: i64,
}

impl Limit<'_> {
    fn amount(&self, node: Node, capacity: &Amounts) -> i64 {
        let has_model = || GPU_LABELS.iter().any(|label| node.meta().labels().text(label) == Some(self.name));
        match self.name {
            "cpu" => capacity.cpu.saturating_add(999) / 1000,
            "memory" => capacity.memory,
            _ => gpus(capacity).filter(|_| has_model()).map_or(0, |(_, count)| count),
        }
    }
}

pub struct Limits<'a>(Vec<Limit<'a>>);

impl<'a> Limits<'a> {
    /// With no Node counted yet.
    pub fn new(flags: &'a Flags) -> Limits<'a> {
        let Bounds { min, max } = flags.memory_gibibytes;
        let basics = [("cpu", flags.cores), ("memory", Bounds { min: min << 30, max: max << 30 })];
        let gpus = flags.gpus.iter().map(|gpu| (gpu.model.as_str(), gpu.bounds));
        Limits(basics.into_iter().chain(gpus).map(|(name, bounds)| Limit { name, bounds, total: 0 }).collect())
    }

    /// `copies` is negative for Nodes that go.
    pub fn count(&mut self, node: Node, copies: i64) {
        let capacity = Amounts::from_list(node.capacity());
        for limit in &mut self.0 {
            limit.total = limit.total.saturating_add(limit.amount(node, &capacity).saturating_mul(copies));
        }
    }

    /// How many more such Nodes each limit has room for.
    pub fn room(&self, node: Node) -> impl Iterator<Item = (&'a str, usize)> {
        let capacity = Amounts::from_list(node.capacity());
        self.0.iter().filter(|limit| limit.bounds.max > 0).filter_map(move |limit| {
            let room = (limit.bounds.max - limit.total).max(0).checked_div(limit.amount(node, &capacity))?;
            Some((limit.name, room as usize))
        })
    }

    pub fn has_minimum(&self) -> bool {
        self.0.iter().any(|limit| limit.bounds.min > 0)
    }

    pub fn can_spare(&self, node: Node) -> bool {
        let capacity = Amounts::from_list(node.capacity());
        let spare = |limit: &Limit| (limit.total - limit.bounds.min).max(0);
        self.0.iter().all(|limit| limit.bounds.min == 0 || limit.amount(node, &capacity) <= spare(limit))
    }
}
