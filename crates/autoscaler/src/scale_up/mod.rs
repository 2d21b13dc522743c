//! Scale-up: which groups could take the pending Pods, and which one grows.

mod backlog;
mod balance;
mod estimator;
mod expanders;
mod hindrance;
mod template;

use std::sync::Arc;

use towtank_model::{Duration, Str, Timestamp, time};

use self::backlog::Class;
pub use self::backlog::{Outlook, Outlooks};
use self::estimator::Estimate;
pub use self::hindrance::Hindrance;
use self::template::Template;
pub use self::template::Templates;
use crate::CoolDown;
use crate::limits::Limits;
use crate::outbox::Report;
use crate::picture::gpus;
use crate::scan::Scan;

/// More Pods may be on their way, and GPU Nodes are dear.
const PATIENCE: Duration = Duration::from_secs(2);
const GPU_PATIENCE: Duration = Duration::from_secs(30);

/// What growing one group would achieve.
struct Offer<'a> {
    group: usize,
    template: Arc<Template>,
    /// The group itself, and those that it is balanced with.
    sharers: Vec<usize>,
    estimate: Estimate<'a>,
}

/// For each class, why the group cannot take it. The error is why it can take none.
type Prospect = Result<Vec<Option<Hindrance>>, Hindrance>;

fn takes(prospect: &Prospect, class: usize) -> bool {
    prospect.as_ref().is_ok_and(|classes| classes[class].is_none())
}

impl<'s> Scan<'s> {
    /// Returns the end of the wait, if the Pods are too new to act on. No Node is removed until then.
    pub fn scale_up(&mut self, classes: &[Class]) -> Option<Timestamp> {
        let pods = || classes.iter().flatten();
        let oldest = pods().map(|pod| time::after(pod.created_at, PATIENCE)).min()?;
        if self.flags.max_nodes > 0 && self.schedulable_nodes() >= self.flags.max_nodes {
            self.warn_of_full_cluster();
            let message = Str::from("pod didn't trigger scale-up: max total nodes in cluster reached");
            classes.iter().for_each(|class| self.turn_down(class, &Outlook::ClusterFull, Some(&message)));
            return None;
        }
        let wanting_gpus = pods().filter(|pod| gpus(&pod.tenant.info.requests).is_some());
        let until =
            oldest.max(wanting_gpus.map(|pod| time::after(pod.created_at, GPU_PATIENCE)).min().unwrap_or(oldest));
        if !self.clock.has_reached(until) {
            let outlook = Outlook::TooNew { until: self.grid.at_or_after(until) };
            classes.iter().for_each(|class| self.turn_down(class, &outlook, None));
            return Some(until);
        }
        let limits = self.limits();
        let prospects: Vec<Prospect> =
            (0..self.groups.len()).map(|group| self.prospect(group, classes, &limits)).collect();
        let offers = (0..self.groups.len()).filter_map(|group| self.offer(group, classes, &prospects)).collect();
        let best = self.choose(offers);
        self.explain_leftovers(classes, &prospects, best.is_none());
        if let Some(best) = best {
            self.accept(&best, &limits);
        }
        None
    }

    /// For `enforce-node-group-min-size`.
    pub fn grow_to_minimum(&mut self) {
        let mut shares = Vec::new();
        for place in 0..self.groups.len() {
            let group = &self.groups[place];
            let lack = group.spec.min.saturating_sub(group.pool.target());
            if lack > 0 && group.is_healthy() && group.back_off(self.clock).is_none() {
                let (limits, template) = (self.limits(), self.groups[place].template(self.cluster));
                let count = limits.room(template.node()).fold(lack, |count, (_, room)| count.min(room));
                shares.push((place, count.min(self.room_beside(self.groups[place].pool.target()))));
            }
        }
        shares.retain(|(_, count)| *count > 0);
        if !shares.is_empty() {
            self.grow(&shares);
        }
    }

    fn schedulable_nodes(&self) -> usize {
        self.members.values().filter(|member| member.node.takes_pods()).count()
    }

    /// What `max-nodes-total` leaves.
    fn room_beside(&self, nodes: usize) -> usize {
        if self.flags.max_nodes == 0 { usize::MAX } else { self.flags.max_nodes.saturating_sub(nodes) }
    }

    fn warn_of_full_cluster(&mut self) {
        let message = format!("Max total nodes in cluster reached: {}", self.flags.max_nodes);
        self.outbox.state(Report::warning("MaxNodesTotalReached", message), self.clock.now);
    }

    fn limits(&mut self) -> Limits<'s> {
        let mut limits = Limits::new(self.flags);
        let strangers = self.members.values().filter(|member| member.node.group.is_none() && member.node.takes_pods());
        strangers.for_each(|member| limits.count(member.node.object.view(), 1));
        for group in self.groups.iter_mut().filter(|group| group.pool.target() > 0) {
            limits.count(group.template(self.cluster).node(), group.pool.target() as i64);
        }
        limits
    }

    fn prospect(&mut self, group: usize, classes: &[Class], limits: &Limits) -> Prospect {
        let group = &mut self.groups[group];
        if !group.is_healthy() {
            return Err(Hindrance::Unhealthy);
        } else if let Some(back_off) = group.back_off(self.clock) {
            return Err(Hindrance::BackedOff { failure: back_off.failure, until: back_off.until });
        } else if group.headroom() == 0 {
            return Err(Hindrance::AtMaximum(group.spec.max));
        }
        let template = group.template(self.cluster);
        let exhausted = limits.room(template.node()).filter(|(_, room)| *room == 0);
        let exhausted: Vec<&str> = exhausted.map(|(name, _)| name).collect();
        if !exhausted.is_empty() {
            return Err(Hindrance::ClusterLimit(exhausted.join(", ")));
        }
        let mark = self.trial.scratch.mark();
        template.stamp(&Template::NAME.into(), self.trial.scratch);
        let objections = classes.iter().map(|class| self.trial.objections(&class[0].tenant.info, Template::NAME));
        let prospect = objections.map(|objections| objections.map(Hindrance::Unfit)).collect();
        self.trial.scratch.undo_to(mark);
        Ok(prospect)
    }

    fn offer<'a>(&mut self, group: usize, classes: &[Class<'a>], prospects: &[Prospect]) -> Option<Offer<'a>> {
        let taken: Vec<usize> = (0..classes.len()).filter(|class| takes(&prospects[group], *class)).collect();
        taken.first()?;
        let (template, mut sharers) = (self.groups[group].template(self.cluster), vec![group]);
        sharers.extend((0..prospects.len()).filter(|other| {
            self.flags.balances
                && *other != group
                && taken.iter().all(|class| takes(&prospects[*other], *class))
                && balance::are_similar(&template, &self.groups[*other].template(self.cluster), self.flags)
        }));
        let headroom: usize = sharers.iter().map(|group| self.groups[*group].headroom()).sum();
        let at_once = Some(self.flags.max_nodes_a_scale_up).filter(|most| *most > 0).unwrap_or(usize::MAX);
        let most_nodes = headroom.min(at_once).min(self.room_in_cluster());
        let classes = taken.into_iter().map(|class| &classes[class]).collect();
        let estimate = estimator::estimate(classes, &template, most_nodes, &mut self.trial);
        (estimate.nodes > 0).then_some(Offer { group, template, sharers, estimate })
    }

    fn room_in_cluster(&self) -> usize {
        self.room_beside(self.schedulable_nodes() + self.found.machines.len() + self.found.starting.len())
    }

    /// Says why no group takes a class. Its Pods get an Event only in a scan in which no group is asked to grow.
    fn explain_leftovers(&mut self, classes: &[Class], prospects: &[Prospect], tells_pods: bool) {
        let is_full = self.room_in_cluster() == 0;
        for (place, class) in classes.iter().enumerate() {
            let hindrances = self.groups.iter().zip(prospects).map(|(group, prospect)| {
                let hindrance = prospect.as_ref().map_or_else(Some, |classes| classes[place].as_ref());
                Some((group.name().clone(), hindrance?.clone()))
            });
            if let Some(hindrances) = hindrances.collect::<Option<Arc<[_]>>>() {
                let message = tells_pods.then(|| hindrance::event_message(&hindrances));
                self.turn_down(class, &Outlook::Hindered(hindrances), message.as_ref());
            } else if is_full {
                self.turn_down(class, &Outlook::ClusterFull, None);
            }
        }
    }

    fn turn_down(&mut self, class: &Class, outlook: &Outlook, message: Option<&Str>) {
        for pod in class {
            self.foresee(pod, outlook.clone());
            if let Some(message) = message {
                let report = Report::normal("NotTriggerScaleUp", message.clone()).about(&pod.tenant.object);
                self.outbox.state(report, self.clock.now);
            }
        }
    }

    fn accept(&mut self, offer: &Offer, limits: &Limits) {
        let count = limits.room(offer.template.node()).fold(offer.estimate.nodes, |count, (_, room)| count.min(room));
        let shares = balance::share(count, &offer.sharers, self.groups);
        let describe = |(group, count): &(usize, usize)| {
            let (group, from) = (&self.groups[*group], self.groups[*group].pool.target());
            format!("{{{} {from}->{} (max: {})}}", group.name(), from + count, group.spec.max)
        };
        let plan: Vec<String> = shares.iter().map(describe).collect();
        let Some(machines) = self.grow(&shares) else { return };
        let message = Str::from(format!("pod triggered scale-up: [{}]", plan.join(" ")));
        for (pod, place) in &offer.estimate.pods {
            let report = Report::normal("TriggeredScaleUp", message.clone()).about(&pod.tenant.object);
            self.outbox.report(report, self.clock.now);
            if let Some(machine) = machines.get(*place) {
                self.foresee(pod, Outlook::Fits(machine.clone()));
            }
        }
    }

    /// Stops at the first refusal, and otherwise returns the new machines.
    fn grow(&mut self, shares: &[(usize, usize)]) -> Option<Vec<Str>> {
        let mut machines = Vec::new();
        for (group, count) in shares {
            let group = &mut self.groups[*group];
            machines.extend(group.grow(*count, self.cluster, self.clock, self.outbox).ok()?);
            self.cool_downs.begin_locally(group.name(), CoolDown::Add, self.clock.now, self.outbox);
        }
        self.cool_downs.begin_globally(CoolDown::Add, self.clock.now, self.outbox);
        self.found.has_scaled = true;
        Some(machines)
    }
}
