//! Fits endpoints into slices while rewriting as few as it can.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use towtank_model::{Map, Object, Part, Resource, Str, Value, Write, value};

use super::selections::Backlog;
use super::service::TRIGGER_TIME_ANNOTATION;
use super::slice::{Endpoint, Slice};
use crate::edit::set_or_omit;
use crate::workload::controller_reference;

const MOST_ENDPOINTS: usize = 100;

/// A slice as it is to be.
pub struct Draft<'a> {
    pub stored: Option<&'a Slice>,
    pub ports: Vec<Value>,
    /// `None` while they are the stored ones.
    pub rewritten: Option<Vec<Value>>,
}

/// An endpoint without hints, and the ports that it serves.
pub struct Wanted {
    pub ports: Vec<Value>,
    pub endpoint: Value,
}

impl<'a> Draft<'a> {
    pub fn new(ports: Vec<Value>, endpoints: Vec<Value>) -> Draft<'a> {
        Draft { stored: None, ports, rewritten: Some(endpoints) }
    }

    pub fn endpoints(&self) -> &[Value] {
        let stored = self.stored.map_or(&[][..], |slice| slice.object.tree()["endpoints"].items());
        self.rewritten.as_deref().unwrap_or(stored)
    }

    pub fn rewrite(&mut self) -> &mut Vec<Value> {
        if self.rewritten.is_none() {
            self.rewritten = Some(self.endpoints().to_vec());
        }
        self.rewritten.get_or_insert_default()
    }

    /// The stored slice, if its endpoints stay as they are.
    pub fn untouched(&self) -> Option<&'a Slice> {
        self.stored.filter(|_| self.rewritten.is_none())
    }

    /// Brings up to date the endpoints that the backlog covers, and takes them out of `wanted`.
    fn revise(slice: &'a Slice, backlog: &Backlog, wanted: &mut BTreeMap<Str, Wanted>) -> Draft<'a> {
        let mut draft = Draft { stored: Some(slice), ports: slice.ports.clone(), rewritten: None };
        if !backlog.is_whole && slice.pods.is_disjoint(&backlog.pods) {
            return draft;
        }
        let revise = |stored: &Value| {
            let pod = Endpoint(stored).pod().unwrap_or_default();
            if !backlog.covers(pod) {
                return Some(stored.clone());
            }
            wanted.get(pod).filter(|wanted| wanted.ports == slice.ports)?;
            let fresh = wanted.remove(pod)?.endpoint;
            let but_for_hints = stored.entries().iter().filter(|(field, _)| *field != "hints");
            Some(if but_for_hints.eq(fresh.entries()) { stored.clone() } else { fresh })
        };
        let endpoints: Vec<_> = draft.endpoints().iter().filter_map(revise).collect();
        draft.rewritten = (endpoints != draft.endpoints()).then_some(endpoints);
        draft
    }
}

/// One family's slices, some of which may be left empty. `wanted` is by Pod, and holds what the backlog covers.
pub fn pack<'a>(
    slices: impl Iterator<Item = &'a Slice>,
    backlog: &Backlog,
    mut wanted: BTreeMap<Str, Wanted>,
) -> Vec<Draft<'a>> {
    let mut drafts: Vec<_> = slices.map(|slice| Draft::revise(slice, backlog, &mut wanted)).collect();
    let mut by_ports: Vec<(Vec<Value>, Vec<Value>)> = Vec::new();
    for Wanted { ports, endpoint } in wanted.into_values() {
        match by_ports.iter_mut().find(|(known, _)| *known == ports) {
            Some((_, endpoints)) => endpoints.push(endpoint),
            None => by_ports.push((ports, vec![endpoint])),
        }
    }
    for (ports, endpoints) in by_ports {
        place(&mut drafts, &ports, endpoints.into_iter());
    }
    drafts
}

/// Tops up the slices that are being rewritten anyway. A remainder goes whole into the fullest slice with room for it.
fn place(drafts: &mut Vec<Draft>, ports: &[Value], mut endpoints: impl ExactSizeIterator<Item = Value>) {
    let room = |draft: &Draft| MOST_ENDPOINTS.saturating_sub(draft.endpoints().len());
    let is_open = |draft: &&mut Draft| draft.ports == ports && !draft.endpoints().is_empty();
    let mut rewritten: Vec<_> = drafts.iter_mut().filter(is_open).filter(|draft| draft.rewritten.is_some()).collect();
    rewritten.sort_by_key(|draft| Reverse(draft.endpoints().len()));
    for draft in rewritten {
        let room = room(draft);
        draft.rewrite().extend(endpoints.by_ref().take(room));
    }
    while endpoints.len() > 0 {
        let roomy = drafts.iter_mut().filter(|draft| room(draft) >= endpoints.len()).filter(is_open);
        match roomy.min_by_key(|draft| room(draft)) {
            Some(draft) => draft.rewrite().extend(endpoints.by_ref()),
            None => drafts.push(Draft::new(ports.to_vec(), endpoints.by_ref().take(MOST_ENDPOINTS).collect())),
        }
    }
}

/// What all of one owner's slices have in common.
pub struct Heading<'a> {
    pub owner: &'a Object,
    pub labels: Map,
    pub annotations: Map,
    /// If not, annotations change only along with something else.
    pub enforces_annotations: bool,
    pub may_create: bool,
}

impl Heading<'_> {
    /// A new slice takes the place of a `spare` one, which saves a write. The other spares are deleted.
    pub fn writes<'a>(&self, family: &str, drafts: Vec<Draft<'a>>, mut spare: Vec<&'a Slice>) -> Vec<Write> {
        let write = |draft: Draft<'a>| match draft.stored.or_else(|| spare.pop()) {
            Some(slice) => self.update(slice, draft),
            None => self.may_create.then(|| self.create(family, &draft)),
        };
        let mut writes: Vec<_> = drafts.into_iter().filter_map(write).collect();
        writes.extend(spare.into_iter().map(|slice| Write::delete(&slice.object)));
        writes
    }

    fn create(&self, family: &str, draft: &Draft) -> Write {
        let mut tree = value!({"addressType": family, "metadata": {
            "generateName": format!("{}-", self.owner.name()),
            "namespace": self.owner.namespace(),
            "ownerReferences": [controller_reference(self.owner)],
        }});
        set_or_omit(&mut tree, "ports", draft.ports.clone());
        set_or_omit(&mut tree, "endpoints", draft.endpoints().to_vec());
        self.stamp(&mut tree);
        Write::Create { resource: Resource::ENDPOINT_SLICES, tree }
    }

    fn update(&self, slice: &Slice, draft: Draft) -> Option<Write> {
        let (stored, meta) = (slice.object.tree(), slice.object.meta());
        let endpoints = draft.rewritten.filter(|endpoints| endpoints != stored["endpoints"].items());
        let is_stamped =
            *meta.labels() == self.labels && (!self.enforces_annotations || *meta.annotations() == self.annotations);
        let edit = |tree: &mut Value| {
            if draft.ports != slice.ports {
                set_or_omit(tree, "ports", draft.ports.clone());
            }
            if let Some(endpoints) = &endpoints {
                set_or_omit(tree, "endpoints", endpoints.clone());
            }
            self.stamp(tree);
        };
        (endpoints.is_some() || draft.ports != slice.ports || !is_stamped)
            .then(|| Write::update(&slice.object, Part::Main, edit))
    }

    fn stamp(&self, tree: &mut Value) {
        let metadata = &mut tree["metadata"];
        let mut annotations = self.annotations.clone();
        if !self.enforces_annotations {
            let others = metadata["annotations"].entries().iter().filter(|(key, _)| *key != TRIGGER_TIME_ANNOTATION);
            others.for_each(|(key, value)| annotations.insert(key, value));
        }
        set_or_omit(metadata, "labels", &self.labels);
        set_or_omit(metadata, "annotations", annotations);
    }
}
