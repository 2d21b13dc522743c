//! What a StatefulSet does next: it fills its ordinals, then removes the Pods beyond them, then updates.

use std::ops::ControlFlow::{self, Break, Continue};

use towtank_model::views::{POD_INDEX_LABEL, POD_NAME_LABEL, Phase, Pod, REVISION_LABEL};
use towtank_model::{Key, Object, Part, Value, Write};
use towtank_store::Mirror;

use super::roster::Roster;
use super::storage::Storage;
use super::view::Instance;
use crate::workload::create_pod;
use crate::{Event, namespace};

/// A step stops making writes when it has this many.
const BURST: usize = 500;

/// What the set cannot go on without.
pub enum Wait<'a> {
    Pod(&'a Instance),
    Creation(i64),
    /// The removal of a claim, so that it can be made anew.
    Claim(&'a Object),
}

pub struct Plan<'a> {
    roster: &'a Roster<'a>,
    cluster: &'a Mirror,
    pub writes: Vec<Write>,
    pub events: Vec<Event>,
    pub waits: Vec<Wait<'a>>,
}

impl<'a> Plan<'a> {
    pub fn make(roster: &'a Roster<'a>, cluster: &'a Mirror) -> Plan<'a> {
        let mut plan = Plan { roster, cluster, writes: Vec::new(), events: Vec::new(), waits: Vec::new() };
        if !roster.set.meta().is_deleting()
            && !namespace::is_terminating(roster.set.namespace(), cluster)
            && plan.fill().is_continue()
            && plan.shrink().is_continue()
        {
            plan.roll();
        }
        plan
    }

    fn wait_for(&mut self, wait: Wait<'a>) -> ControlFlow<()> {
        self.waits.push(wait);
        if self.roster.view().is_ordered() || self.writes.len() >= BURST { Break(()) } else { Continue(()) }
    }

    fn fill(&mut self) -> ControlFlow<()> {
        let roster = self.roster;
        roster.view().ordinals().try_for_each(|ordinal| match roster.instances.get(&ordinal) {
            Some(instance) => self.keep(instance),
            None => {
                let wait = self.create(ordinal);
                self.wait_for(wait)
            }
        })
    }

    fn keep(&mut self, instance: &'a Instance) -> ControlFlow<()> {
        let is_healthy = self.roster.is_healthy(instance);
        if has_ended(instance) {
            self.delete(instance);
            return self.wait_for(Wait::Pod(instance));
        }
        if instance.phase == Phase::Pending
            && let Some(claim) = self.provide_claims(&self.storage(instance))
        {
            return self.wait_for(Wait::Claim(claim));
        }
        if is_healthy || !self.roster.view().is_ordered() {
            self.tend(instance);
        }
        if is_healthy { Continue(()) } else { self.wait_for(Wait::Pod(instance)) }
    }

    fn storage(&self, instance: &'a Instance) -> Storage<'a> {
        Storage { set: self.roster.set, ordinal: instance.ordinal, pod: Some(&instance.pod) }
    }

    /// Creates the claims that are missing, and returns one that is on its way out.
    fn provide_claims(&mut self, storage: &Storage) -> Option<&'a Object> {
        let mut leaving = None;
        let mut provided: Vec<Key> = Vec::new();
        for (template, key) in storage.claims() {
            match self.cluster.get(&key) {
                None if !provided.contains(&key) => self.writes.push(storage.create(template, &key)),
                Some(claim) if claim.meta().is_deleting() || storage.pod.is_none() && storage.is_doomed(claim) => {
                    leaving = Some(claim);
                }
                _ => {}
            }
            provided.push(key);
        }
        leaving
    }

    fn create(&mut self, ordinal: i64) -> Wait<'a> {
        let (roster, set) = (self.roster, self.roster.view());
        let storage = Storage { set: roster.set, ordinal, pod: None };
        if let Some(claim) = self.provide_claims(&storage) {
            return Wait::Claim(claim);
        }
        self.retain_claims(&storage);
        let spared = || if set.is_rolling() { roster.count_at(roster.current) as i64 } else { 0 };
        let is_spared = ordinal - set.first_ordinal() < set.partition().unwrap_or_else(spared);
        let revision = if is_spared { roster.current } else { roster.update };
        let mut template = revision.template.clone();
        template["metadata"]["labels"].set(REVISION_LABEL, revision.object.name());
        label(&mut template, &set.pod_name(ordinal), ordinal);
        template["spec"].set("hostname", set.pod_name(ordinal));
        template["spec"].set("subdomain", Some(&set.0["spec"]["serviceName"]).filter(|name| !name.is_zero()));
        storage.mount(&mut template["spec"]);
        let mut write = create_pod(roster.set, &template);
        if let Write::Create { tree, .. } = &mut write {
            tree["metadata"].set("name", set.pod_name(ordinal));
        }
        self.writes.push(write);
        Wait::Creation(ordinal)
    }

    /// Restores a Pod's name label, and gives its claims the owners that the policy asks for.
    fn tend(&mut self, instance: &'a Instance) {
        let (generation, earlier_writes) = (Some(self.roster.set.meta().generation()), self.writes.len());
        if instance.tended_for.get() == generation {
            return;
        }
        let pod = &instance.pod;
        let is_member = self.roster.view().ordinals().contains(&instance.ordinal);
        if is_member && pod.meta().labels().text(POD_NAME_LABEL) != Some(pod.name()) {
            self.writes.push(Write::update(pod, Part::Main, |tree| label(tree, pod.name(), instance.ordinal)));
        }
        self.retain_claims(&self.storage(instance));
        if self.writes.len() == earlier_writes {
            instance.tended_for.set(generation);
        }
    }

    fn retain_claims(&mut self, storage: &Storage) {
        for claim in storage.claims().filter_map(|(_, key)| self.cluster.get(&key)) {
            let write = storage.apply_retention(claim);
            if storage.is_contested(claim) && (write.is_some() || storage.pod.is_none()) {
                let message = format!(
                    "PersistentVolumeClaim {} has a conflicting OwnerReference that acts as a manging controller, \
                     the retention policy is ignored for this claim",
                    claim.name()
                );
                self.events.push(Event::warning(self.roster.set, "ConflictingController", message));
            }
            self.writes.extend(write);
        }
    }

    fn shrink(&mut self) -> ControlFlow<()> {
        let (roster, ordinals) = (self.roster, self.roster.view().ordinals());
        let condemned: Vec<_> = roster.instances.values().filter(|one| !ordinals.contains(&one.ordinal)).collect();
        condemned.iter().for_each(|instance| self.tend(instance));
        let first_ailing = condemned.iter().find(|instance| !roster.is_healthy(instance));
        condemned.iter().rev().try_for_each(|instance| {
            // In order, a Pod that is not available goes only if no lower one is in trouble.
            match first_ailing.filter(|first| first.ordinal != instance.ordinal && roster.view().is_ordered()) {
                Some(first) if !instance.is_deleting && !roster.is_available(instance) => {
                    self.wait_for(Wait::Pod(first))
                }
                _ => {
                    self.delete(instance);
                    self.wait_for(Wait::Pod(instance))
                }
            }
        })
    }

    /// Replaces one Pod, from the top down, once those above it are healthy.
    fn roll(&mut self) {
        let (roster, set) = (self.roster, self.roster.view());
        let reachable = set.first_ordinal() + set.partition().unwrap_or_default()..set.ordinals().end;
        for ordinal in reachable.rev().take_while(|_| set.is_rolling()) {
            let Some(instance) = roster.instances.get(&ordinal).filter(|instance| !has_ended(instance)) else { return };
            if instance.revision != *roster.update.object.name() {
                return self.delete(instance);
            }
            if !roster.is_healthy(instance) {
                return;
            }
        }
    }

    fn delete(&mut self, instance: &Instance) {
        if !instance.is_deleting {
            self.writes.push(Write::delete(&instance.pod));
        }
    }
}

fn has_ended(instance: &Instance) -> bool {
    instance.phase != Phase::Running && instance.pod.view::<Pod>().is_terminal()
}

fn label(pod: &mut Value, name: &str, ordinal: i64) {
    let labels = &mut pod["metadata"]["labels"];
    labels.set(POD_NAME_LABEL, name);
    labels.set(POD_INDEX_LABEL, ordinal.to_string());
}
