//! What the autoscaler knows of one group: its health, its open request for Nodes, and its back-off.

use towtank_model::{Duration, Seed, Str, Timestamp, time};
use towtank_store::Mirror;

use crate::account::Bill;
use crate::clock::Clock;
use crate::outbox::{Outbox, Report};
use crate::provider::{Machine, MachineState, Pool, Refused};
use crate::scale_up::Templates;
use crate::{Flags, Happening, NodeGroup};

pub struct Group {
    pub spec: NodeGroup,
    /// With the group's overrides.
    pub flags: Flags,
    pub pool: Pool,
    pub bill: Bill,
    pub templates: Templates,
    /// As the last scan found it.
    pub readiness: Readiness,
    request: Option<Request>,
    back_off: Option<BackOff>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Readiness {
    pub ready: usize,
    pub not_started: usize,
    pub unready: usize,
    pub unregistered: usize,
    pub long_unregistered: usize,
}

impl Readiness {
    pub fn registered(self) -> usize {
        self.ready + self.not_started + self.unready
    }

    /// Whether so many missing Nodes are too many.
    pub fn is_too_many(self, missing: usize, flags: &Flags) -> bool {
        missing > flags.ok_unready_count
            && missing as f64 > flags.max_unready_percentage / 100.0 * self.registered() as f64
    }
}

struct Request {
    increase: usize,
    at: Timestamp,
}

pub struct BackOff {
    pub failure: Failure,
    pub until: Timestamp,
    failed_at: Timestamp,
    duration: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Refused,
    OutOfStock,
    TimedOut,
}

impl Failure {
    pub fn code(self) -> &'static str {
        match self {
            Failure::Refused => "cloudProviderError",
            Failure::OutOfStock => "RESOURCE_POOL_EXHAUSTED",
            Failure::TimedOut => "timeout",
        }
    }

    pub fn message(self) -> &'static str {
        match self {
            Failure::Refused => "the provider refused the request",
            Failure::OutOfStock => "the provider is out of stock",
            Failure::TimedOut => "the Nodes did not join within max-node-provision-time",
        }
    }
}

fn is_long_unregistered(machine: &Machine, flags: &Flags, clock: &Clock) -> bool {
    machine.seen_at.is_some_and(|seen_at| clock.has_outlasted(seen_at, flags.provision_time))
}

impl Group {
    pub fn new(spec: NodeGroup, flags: &Flags, seed: Seed, start: Timestamp) -> Group {
        Group {
            flags: spec.overrides.over(flags),
            pool: Pool::new(&spec, seed),
            bill: Bill::new(&spec.name, start),
            templates: Templates::default(),
            readiness: Readiness::default(),
            request: None,
            back_off: None,
            spec,
        }
    }

    pub fn name(&self) -> &Str {
        &self.spec.name
    }

    /// Due whenever a machine comes or goes.
    pub fn rebill(&mut self, now: Timestamp) {
        self.bill.resize(self.pool.billed(), now);
    }

    pub fn headroom(&self) -> usize {
        self.spec.max.saturating_sub(self.pool.target())
    }

    pub fn is_healthy(&self) -> bool {
        let excused = self.readiness.long_unregistered + self.request.as_ref().map_or(0, |request| request.increase);
        !self.readiness.is_too_many(self.pool.target().saturating_sub(excused + self.readiness.ready), &self.flags)
    }

    pub fn is_scaling_up(&self) -> bool {
        self.request.is_some()
    }

    pub fn back_off(&self, clock: &Clock) -> Option<&BackOff> {
        self.back_off.as_ref().filter(|back_off| !clock.has_outlasted(back_off.until, Duration::ZERO))
    }

    /// The machines that are still expected to become Nodes.
    pub fn upcoming<'a>(&'a self, clock: &'a Clock) -> impl Iterator<Item = &'a Machine> {
        self.pool.machines.iter().filter(|machine| !is_long_unregistered(machine, &self.flags, clock))
    }

    /// Asks the provider for more machines, and returns their names.
    pub fn grow(
        &mut self,
        count: usize,
        cluster: &Mirror,
        clock: &Clock,
        outbox: &mut Outbox,
    ) -> Result<Vec<Str>, Refused> {
        let (name, from, to) = (self.name().clone(), self.pool.target(), self.pool.target() + count);
        let sizes = format!("to {to} instead of {from} (max: {})", self.spec.max);
        outbox
            .report(Report::normal("ScaledUpGroup", format!("Scale-up: setting group {name} size {sizes}")), clock.now);
        clock.scan_again();
        let Ok(machines) = self.pool.grow(&self.spec, count, cluster, clock.now) else {
            let message = format!("Scale-up failed for group {name}: {}", Failure::Refused.message());
            self.fail(Failure::Refused, Report::warning("FailedToScaleUpGroup", message), clock, outbox);
            return Err(Refused);
        };
        let names = machines.iter().map(|machine| machine.name.clone()).collect();
        let increase = count + self.request.take().map_or(0, |request| request.increase);
        self.request = Some(Request { increase, at: clock.now });
        self.rebill(clock.now);
        outbox.report(Report::normal("ScaledUpGroup", format!("Scale-up: group {name} size set {sizes}")), clock.now);
        outbox.note(&name, Happening::ScaledUp { from, to }, clock.now);
        Ok(names)
    }

    /// Counts the machines, and ends the request if it is met or late. The Nodes must have been counted.
    pub fn review(&mut self, clock: &Clock, outbox: &mut Outbox) {
        for machine in self.pool.machines.iter_mut().filter(|machine| machine.state != MachineState::OutOfStock) {
            machine.seen_at.get_or_insert(clock.now);
            match is_long_unregistered(machine, &self.flags, clock) {
                true => self.readiness.long_unregistered += 1,
                false => self.readiness.unregistered += 1,
            }
        }
        self.request.take_if(|_| self.pool.machines.is_empty() && self.readiness.not_started == 0);
        if let Some(late) = self.request.take_if(|request| clock.has_outlasted(request.at, self.flags.provision_time)) {
            let waited = time::format_duration(clock.now.duration_since(late.at));
            let message = format!("Nodes added to group {} failed to register within {waited}", self.name());
            self.fail(Failure::TimedOut, Report::warning("ScaleUpTimedOut", message), clock, outbox);
        }
    }

    /// Gives back the machines that have not registered in time, as far as the minimum allows.
    pub fn drop_unregistered(&mut self, clock: &Clock, outbox: &mut Outbox) {
        let spare =
            self.pool.target().saturating_sub(if self.flags.forces_unregistered_out { 0 } else { self.spec.min });
        let late = self.pool.machines.extract_if(.., |machine| is_long_unregistered(machine, &self.flags, clock));
        let late: Vec<Machine> = late.take(spare).collect();
        for machine in &late {
            let message = format!("Removed unregistered node {}", machine.name);
            outbox.report(Report::normal("DeleteUnregistered", message), clock.now);
        }
        if !late.is_empty() {
            outbox.note(self.name(), Happening::GaveUp { machines: late.len() }, clock.now);
            self.rebill(clock.now);
            clock.scan_again();
        }
    }

    /// Gives back the machines that the provider could not create.
    pub fn drop_failed(&mut self, clock: &Clock, outbox: &mut Outbox) {
        let failed = self.pool.machines.extract_if(.., |machine| machine.state == MachineState::OutOfStock).count();
        if failed == 0 {
            return;
        }
        clock.scan_again();
        let Some(request) = self.request.take() else { return };
        self.request = (request.increase > failed).then(|| Request { increase: request.increase - failed, ..request });
        let (name, code, cause) = (self.name(), Failure::OutOfStock.code(), Failure::OutOfStock.message());
        let message =
            format!("Failed adding {failed} nodes to group {name} due to OutOfResource.{code}; source errors: {cause}");
        self.fail(Failure::OutOfStock, Report::warning("ScaleUpFailed", message), clock, outbox);
    }

    fn fail(&mut self, failure: Failure, report: Report, clock: &Clock, outbox: &mut Outbox) {
        let (now, flags) = (clock.now, &self.flags);
        let earlier =
            self.back_off.take().filter(|earlier| now <= time::after(earlier.failed_at, flags.back_off_reset));
        let duration = match earlier {
            None => flags.first_back_off,
            Some(earlier) if earlier.until < now => earlier.duration.saturating_mul(2).min(flags.longest_back_off),
            Some(earlier) => earlier.duration,
        };
        let until = time::after(now, duration.min(flags.back_off_reset));
        self.back_off = Some(BackOff { failure, until, failed_at: now, duration });
        self.bill.account.failures += 1;
        outbox.report(report, now);
        outbox.note(self.name(), Happening::ScaleUpFailed { reason: failure.message().into() }, now);
        outbox.note(self.name(), Happening::BackedOff { until }, now);
        clock.scan_again();
    }
}
