//! The autoscaler's part of `towtank why`.

mod node;
mod pod;

use std::fmt::{self, Display};

use serde::Serialize;
use towtank_controllers::Explanation;
use towtank_model::{Object, Resource, Timestamp};
use towtank_store::Mirror;

use crate::Autoscaler;

/// The facts go under one key, beside those of other components.
#[derive(Serialize)]
struct Section<T> {
    autoscaler: T,
}

impl<T: Display> Display for Section<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.autoscaler.fmt(formatter)
    }
}

impl Autoscaler {
    /// For a Node of a group, or a Pod that the scheduler has turned down.
    pub fn explain(&self, object: &Object, cluster: &Mirror, now: Timestamp) -> Option<Explanation> {
        if *object.resource() == Resource::PODS {
            return Some(Explanation::of(&Section { autoscaler: self.prospects(object)? }));
        }
        let member =
            self.picture.members.get(object.name()).filter(|member| member.node.object.key() == object.key())?;
        let group = &self.groups[member.node.group.filter(|_| !self.is_silent)?];
        Some(Explanation::of(&Section { autoscaler: self.keeping(member, group, cluster, now) }))
    }
}
