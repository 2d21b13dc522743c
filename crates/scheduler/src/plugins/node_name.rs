use crate::plugin::{Check, Context, Event, Filter, Verdict};
use crate::{NodeInfo, PodInfo};

/// Holds a Pod to the node in its `spec.nodeName`. The queue never sees such a Pod, but a template can be one.
pub struct NodeName;

struct Named<'a>(&'a str);

impl Filter for NodeName {
    fn name(&self) -> &'static str {
        "NodeName"
    }

    fn prepare<'a>(&'a self, pod: &'a PodInfo, _: Context<'a>) -> Option<Box<dyn Check + 'a>> {
        let name = pod.view().node_name();
        (!name.is_empty()).then(|| Box::new(Named(name)) as _)
    }

    fn heeds(&self, event: Event) -> bool {
        event.is_local()
    }

    fn could_help(&self, pod: &PodInfo, event: Event) -> bool {
        event.makes_node(|node| node.name == pod.view().node_name())
    }

    fn is_local(&self) -> bool {
        true
    }
}

impl Check for Named<'_> {
    fn check(&self, node: &NodeInfo) -> Verdict {
        Verdict::fits_if(node.name == self.0)
    }

    fn reasons(&self, _: &NodeInfo) -> Vec<String> {
        vec!["node(s) didn't match the requested node name".into()]
    }
}
