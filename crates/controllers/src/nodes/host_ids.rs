//! Gives each Pod with a user namespace a block of host IDs that no other Pod on its Node has.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::Serialize;
use towtank_model::views::{Condition, Node, Pod};
use towtank_model::{Key, Multimap, Object, Str, Timestamp, Value, value};
use towtank_store::Change;

/// Where a Pod's block is stored. A condition is not copied with a manifest, as an annotation would be.
const CONDITION: &str = "towtank/UserNamespace";
const MESSAGE_START: &str = "host IDs ";

const POOL_BLOCKS: &str = "towtank/user-namespaces";
const IDS_PER_POD: &str = "towtank/ids-per-pod";

const UNIT: u64 = 1 << 16;
const ALL_IDS: u64 = 1 << 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Block {
    pub first_host_id: u32,
    pub last_host_id: u32,
}

impl Block {
    pub fn of(pod: Pod) -> Option<Block> {
        let (first, last) = Condition::of(pod.0, CONDITION)?.message().strip_prefix(MESSAGE_START)?.split_once('-')?;
        Some(Block { first_host_id: first.parse().ok()?, last_host_id: last.parse().ok()? })
    }

    pub fn store(self, pod: &mut Value, now: Timestamp) {
        let message = format!("{MESSAGE_START}{}-{}", self.first_host_id, self.last_host_id);
        Condition::set(pod, value!({"type": CONDITION, "status": "True", "message": message}), now);
    }
}

pub fn wants_block(pod: Pod) -> bool {
    pod.0["spec"]["hostUsers"].as_bool() == Some(false)
}

/// A Node's blocks. They follow the first, which is the host's own.
#[derive(PartialEq)]
pub struct Pool {
    block_length: u64,
    blocks: u64,
}

impl Pool {
    pub fn of(node: Node) -> Result<Pool, String> {
        let read = |key: &str, default: u64, wanted: &str, is_valid: &dyn Fn(u64) -> bool| {
            let Some(text) = node.meta().annotations().text(key) else { return Ok(default) };
            let number = text.parse().ok().filter(|number| is_valid(*number));
            number.ok_or_else(|| format!("the Node's {key}: {text:?} is not {wanted}"))
        };
        let is_length = |length| (UNIT..=ALL_IDS / 2).contains(&length) && length % UNIT == 0;
        let block_length = read(IDS_PER_POD, UNIT, "a multiple of 65536 up to 2147483648", &is_length)?;
        let most = ALL_IDS / block_length - 1;
        let blocks = read(POOL_BLOCKS, most, &format!("a number from 0 to {most}"), &|blocks| blocks <= most)?;
        Ok(Pool { block_length, blocks })
    }

    /// The lowest block that overlaps none of `taken`, which may date from a pool of another shape.
    fn first_free(&self, taken: impl Iterator<Item = Block>) -> Option<Block> {
        let mut first = self.block_length;
        for block in taken {
            if u64::from(block.first_host_id) >= first + self.block_length {
                break;
            }
            first = first.max((u64::from(block.last_host_id) + 1).next_multiple_of(self.block_length));
        }
        let (first_host_id, last_host_id) = (first.try_into().ok()?, (first + self.block_length - 1).try_into().ok()?);
        (first <= self.blocks * self.block_length).then_some(Block { first_host_id, last_host_id })
    }
}

/// The blocks that Pods have in their status, or are about to.
#[derive(Default)]
pub struct HostIds {
    by_pod: FxHashMap<Key, Block>,
    by_node: FxHashMap<Str, BTreeSet<(Block, Key)>>,
}

impl HostIds {
    /// Takes in a change of a bound Pod, and says whether it freed a block.
    pub fn notice(&mut self, change: &Change) -> bool {
        let (object, pod) = (change.object(), change.object().view::<Pod>());
        if !wants_block(pod) {
            return false;
        }
        if change.after().is_none() || pod.is_terminal() {
            return self.release(object).is_some();
        }
        if let Some(block) = Block::of(pod).filter(|_| !self.by_pod.contains_key(object.key())) {
            self.hold(object, block);
        }
        false
    }

    /// The Pod's block, which it is given if it has none.
    pub fn reserve(&mut self, pod: &Object, node: Node) -> Result<Block, String> {
        if let Some(block) = self.by_pod.get(pod.key()) {
            return Ok(*block);
        }
        let taken = self.by_node.get(node.meta().name()).into_iter().flatten().map(|(block, _)| *block);
        let block =
            Pool::of(node)?.first_free(taken).ok_or("could not find an empty slot to allocate a user namespace")?;
        self.hold(pod, block);
        Ok(block)
    }

    fn hold(&mut self, pod: &Object, block: Block) {
        self.by_pod.insert(pod.key().clone(), block);
        self.by_node.entry(pod.tree()["spec"]["nodeName"].to_str()).or_default().insert((block, pod.key().clone()));
    }

    fn release(&mut self, pod: &Object) -> Option<Block> {
        let (block, node) = (self.by_pod.remove(pod.key())?, pod.view::<Pod>().node_name());
        self.by_node.remove_from(node, |blocks| blocks.remove(&(block, pod.key().clone())));
        Some(block)
    }
}
