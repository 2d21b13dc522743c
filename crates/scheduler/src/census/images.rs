//! Which nodes hold each image.

use rustc_hash::{FxHashMap, FxHashSet};
use towtank_model::{Str, Value};

use crate::NodeInfo;

pub struct Image {
    /// As the first node to hold it said.
    pub size: i64,
    /// How many nodes held it when this node last changed: kube-scheduler does not tell a node of later ones.
    pub holders: FxHashMap<Str, usize>,
}

#[derive(Default)]
pub struct Images {
    by_name: FxHashMap<Str, Image>,
    /// The places of the nodes that have changed since the last refresh.
    changed: FxHashSet<usize>,
}

fn names_and_sizes(node: &NodeInfo) -> impl Iterator<Item = (&Value, &Value)> {
    node.images.iter().flat_map(|image| image["names"].items().iter().map(move |name| (name, &image["sizeBytes"])))
}

impl Images {
    pub fn get(&self, name: &str) -> Option<&Image> {
        self.by_name.get(name)
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub fn add(&mut self, node: &NodeInfo, place: usize) {
        for (name, size) in names_and_sizes(node) {
            let first = || Image { size: size.as_int().unwrap_or(0), holders: FxHashMap::default() };
            self.by_name.entry(name.to_str()).or_insert_with(first).holders.insert(node.name.clone(), 0);
        }
        self.touch(node, place);
    }

    pub fn remove(&mut self, node: &NodeInfo) {
        for (name, _) in names_and_sizes(node) {
            let is_last = |image: &mut Image| image.holders.remove(&node.name).is_some() && image.holders.is_empty();
            if self.by_name.get_mut(name.text()).is_some_and(is_last) {
                self.by_name.remove(name.text());
            }
        }
    }

    /// Follows a node to another place in the list.
    pub fn follow(&mut self, from: usize, to: usize) {
        self.changed.remove(&to);
        if self.changed.remove(&from) {
            self.changed.insert(to);
        }
    }

    pub fn touch(&mut self, node: &NodeInfo, place: usize) {
        if !node.images.is_empty() {
            self.changed.insert(place);
        }
    }

    /// Tells the nodes that have changed how widespread their images now are.
    pub fn refresh(&mut self, nodes: &[NodeInfo]) {
        for node in std::mem::take(&mut self.changed).into_iter().map(|place| &nodes[place]) {
            for (name, _) in names_and_sizes(node) {
                if let Some(image) = self.by_name.get_mut(name.text()) {
                    image.holders.insert(node.name.clone(), image.holders.len());
                }
            }
        }
    }
}
