//! Chooses among the groups that could grow.

use regex::Regex;
use towtank_model::codec::yaml;
use towtank_model::{Object, Resource, Value};
use towtank_scheduler::Amounts;

use super::Offer;
use crate::flags::Expander;
use crate::outbox::Report;
use crate::picture::gpus;
use crate::scan::Scan;

const PRIORITIES: &str = "cluster-autoscaler-priority-expander";

/// The size of Node, in cores, that `price` prefers in a cluster of up to so many Nodes.
const PREFERRED_CORES: [(usize, f64); 5] = [(2, 1.0), (6, 2.0), (20, 4.0), (60, 8.0), (200, 16.0)];

/// Keeps the offers with the lowest score. Those without one stay only if none has one.
fn keep_lowest(offers: &mut Vec<Offer>, score: impl Fn(&Offer) -> Option<f64>) {
    if let Some(lowest) = offers.iter().filter_map(&score).min_by(f64::total_cmp) {
        offers.retain(|offer| score(offer).is_some_and(|score| score.total_cmp(&lowest).is_eq()));
    }
}

fn requests(offer: &Offer) -> Amounts {
    let mut sum = Amounts::default();
    offer.estimate.pods.iter().for_each(|(pod, _)| sum.add(&pod.tenant.info.requests));
    sum
}

fn waste(offer: &Offer) -> f64 {
    let unused = |requested: i64, each: i64| {
        let offered = each as f64 * offer.estimate.nodes as f64;
        (offered - requested as f64) / offered
    };
    let (requested, capacity) = (requests(offer), &offer.template.capacity);
    unused(requested.cpu, capacity.cpu) + unused(requested.memory, capacity.memory)
}

/// What an hour of these requests is worth, at the rates of the one real provider that has prices.
fn worth(cpu: i64, memory: i64, gpus: i64) -> f64 {
    cpu as f64 / 1000.0 * 0.033174 + memory as f64 / f64::from(1 << 30) * 0.004446 + gpus as f64 * 0.7
}

/// Price over worth, with a penalty for an unfitting size of Node that fades as more Nodes are added.
fn price(offer: &Offer, price_per_hour: f64, cluster_size: usize) -> f64 {
    let (requested, capacity, nodes) = (requests(offer), &offer.template.capacity, offer.estimate.nodes as f64);
    let (pods, ballast) = (
        worth(requested.cpu, requested.memory, gpus(&requested).map_or(0, |(_, count)| count)),
        worth(500, 500 << 20, 0),
    );
    let preferred = PREFERRED_CORES.iter().find(|(size, _)| cluster_size <= *size).map_or(32.0, |(_, cores)| *cores);
    let ratio = capacity.cpu as f64 / 1000.0 / preferred;
    let penalty = match gpus(capacity) {
        Some(_) => 1000.0,
        None => (ratio.max(1.0 / ratio) - 1.0) * (1.0 - libm::tanh((nodes - 1.0) / 15.0)) + 1.0,
    };
    penalty * (price_per_hour * nodes + ballast) / (pods + ballast)
}

fn read_priorities(config: &Object) -> Result<Vec<(i64, Regex)>, String> {
    let text = config.tree()["data"]["priorities"].as_str().ok_or("it has no key \"priorities\"")?;
    let priorities = yaml::decode_text(text).map_err(|error| error.to_string())?.value;
    let mut rules = Vec::new();
    for (priority, patterns) in priorities.as_map().ok_or("it is not a map of numbers to lists")? {
        let number = priority.parse().map_err(|_| format!("the priority {priority:?} is not a whole number"))?;
        if !matches!(patterns, Value::List(_) | Value::Null) {
            return Err(format!("the priority {priority} has no list"));
        }
        for pattern in patterns.items() {
            let pattern = pattern.to_unquoted();
            rules.push((number, Regex::new(&pattern).map_err(|_| format!("{pattern:?} is not a regular expression"))?));
        }
    }
    Ok(rules)
}

impl Scan<'_> {
    /// Each expander narrows the offers down, and the seed settles what is left.
    pub(super) fn choose<'a>(&mut self, mut offers: Vec<Offer<'a>>) -> Option<Offer<'a>> {
        for expander in &self.flags.expanders {
            match expander {
                _ if offers.is_empty() => return None,
                Expander::Random => {}
                Expander::LeastWaste => keep_lowest(&mut offers, |offer| Some(waste(offer))),
                Expander::MostPods => keep_lowest(&mut offers, |offer| Some(-(offer.estimate.pods.len() as f64))),
                Expander::LeastNodes => keep_lowest(&mut offers, |offer| Some(offer.estimate.nodes as f64)),
                Expander::Priority => self.keep_preferred(&mut offers),
                Expander::Price => keep_lowest(&mut offers, |offer| {
                    Some(price(offer, self.groups[offer.group].spec.price_per_hour?, self.members.len()))
                }),
            }
        }
        let seed = self.seed.with("expander").with_number(self.clock.now.as_nanosecond() as u64);
        offers.into_iter().min_by_key(|offer| seed.with(self.groups[offer.group].name()).0)
    }

    fn keep_preferred(&mut self, offers: &mut Vec<Offer>) {
        let Some(config) = self.cluster.get(&Resource::CONFIG_MAPS.key(&self.flags.namespace, PRIORITIES)) else {
            return;
        };
        let mut warn =
            |reason, message| self.outbox.state(Report::warning(reason, message).about(config), self.clock.now);
        let rules = match read_priorities(config) {
            Ok(rules) => rules,
            Err(cause) => {
                let message = format!("Wrong configuration for priority expander: {cause}. Ignoring update.");
                return warn("PriorityConfigMapInvalid", message);
            }
        };
        let name = |offer: &Offer| self.groups[offer.group].name();
        let priority = |offer: &Offer| {
            rules.iter().filter(|(_, rule)| rule.is_match(name(offer))).map(|(priority, _)| *priority).max()
        };
        for name in offers.iter().filter(|offer| priority(offer).is_none()).map(name) {
            let message = format!(
                "Priority expander: node group {name} not found in priority expander configuration. The group won't be used."
            );
            warn("PriorityConfigMapNotMatchedGroup", message);
        }
        // The real search for the highest starts at -1.
        keep_lowest(offers, |offer| {
            priority(offer).filter(|priority| *priority >= -1).map(|priority| -(priority as f64))
        });
    }
}
