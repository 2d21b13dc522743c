//! Seeded clusters under faults, in virtual time. `docs/guarantees.md` lists the faults and the checks.
//!
//! `TOWTANK_SEEDS=0..10000` chooses the seeds. `TOWTANK_SEEDS=17` replays one, and prints all that happens in it.

mod acts;
mod backend;
mod dice;
mod plan;
mod safety;
mod settled;
mod trace;
mod watcher;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use acts::{Act, Call, PROVIDER_FAULTS};
use backend::Weather;
use dice::Dice;
use parking_lot::Mutex;
use plan::{NAMESPACE, Plan, ZONES, node, object};
use towtank_api::Effects;
use towtank_autoscaler::ProviderOrder;
use towtank_controllers::Outage;
use towtank_model::{Duration, Object, Resource, Seed, Timestamp, value};
use towtank_store::Change;
use world::World;

const USUAL_SEEDS: Range<u64> = 0..300;

/// Longer than any back-off, of which the work queues' 1,000 s is the longest.
const TIME_TO_SETTLE: Duration = Duration::from_mins(20);

const FAULTS: [&str; 8] = [
    "crashes",
    "expired watches",
    "handovers",
    "lost races",
    "lost replies",
    "overtaken commits",
    "refused barriers",
    "refused commits",
];

struct Run {
    journal: Vec<(Timestamp, Change)>,
    faults: BTreeMap<&'static str, u64>,
}

fn play(number: u64, is_traced: bool) -> Run {
    let mut dice = Dice(Seed(number).with("plan"));
    let plan = Plan::draw(&mut dice);
    if is_traced {
        println!("{plan:?}");
    }
    let mut world = World::new(&plan, Seed(number), is_traced);
    for object in plan.scenery() {
        world.call(Call::Create(object));
    }
    storm(&mut world, &plan, &mut dice);
    calm(&mut world, &plan);
    world.checker.check_pending(&plan);
    make_room(&mut world, &plan);
    world.checker.check_settled();
    world.checker.check_beliefs(world.engine());
    check_nothing_was_missed(&mut world);
    let faults = world.backend.state.lock().faults.clone();
    Run { journal: world.journal, faults }
}

fn storm(world: &mut World, plan: &Plan, dice: &mut Dice) {
    for workload in &plan.workloads {
        world.act(Act::Call(Call::Create(plan.manifest(*workload, dice))));
    }
    // Only the workloads themselves are sure to be made.
    world.poll_tasks();
    world.backend.state.lock().weather = plan.weather;
    for _ in 0..plan.acts {
        let delay = plan.weather.usual_delay_ms;
        let longest_pause = dice.among(&[0, delay, delay * 10, 10_000, 100_000, 400_000]);
        world.run_for(dice.milliseconds(longest_pause));
        acts::draw(plan, world.backend.store(), dice).into_iter().for_each(|act| world.act(act));
    }
    world.run_for(dice.milliseconds(200_000));
}

/// Ends every fault, and lets time pass.
fn calm(world: &mut World, plan: &Plan) {
    world.backend.state.lock().weather = Weather::default();
    world.run_for(Duration::from_mins(1));
    for (group, fault) in ZONES.into_iter().flat_map(|group| PROVIDER_FAULTS.map(|fault| (group, fault))) {
        world.act(Act::Order(group, ProviderOrder::End(fault)));
    }
    for node in world.checker.all(&Resource::NODES).cloned().collect::<Vec<Object>>() {
        if node.meta().annotations().contains("towtank/failed") {
            world.call(Call::patch("node", node.name(), Outage::patch(false)));
        }
        if !node.tree()["spec"]["unschedulable"].is_zero() {
            world.call(Call::patch("node", node.name(), value!({"spec": {"unschedulable": false}})));
        }
    }
    (0..plan.nodes).for_each(|index| world.call(Call::Create(node(index, "1500m"))));
    world.run_for(TIME_TO_SETTLE);
    if world.checker.all(&Resource::NAMESPACES).all(|namespace| namespace.name() != NAMESPACE) {
        world.call(Call::Create(object("Namespace", NAMESPACE, value!({}))));
        world.run_for(TIME_TO_SETTLE);
    }
}

fn make_room(world: &mut World, plan: &Plan) {
    if plan.pod_quota.is_some() {
        world.call(Call::delete("resourcequota", "few"));
        world.run_for(TIME_TO_SETTLE);
    }
    if world.checker.pending_pods().next().is_some() {
        (10..12).for_each(|index| world.call(Call::Create(node(index, "9500m"))));
    }
    world.run_for(TIME_TO_SETTLE);
}

/// New components look at everything, so they find the work that a lost wake-up left undone.
fn check_nothing_was_missed(world: &mut World) {
    let settled = world.journal.len();
    world.act(Act::HandOver);
    world.run_for(Duration::from_mins(6));
    // They report their status, work out hints that were good enough, and say anew why a Pod is still pending.
    let is_excused = |change: &Change| {
        let (key, is_edit) = (change.key(), matches!(change, Change::Modified { .. }));
        key.namespace == "kube-system"
            || [Resource::EVENTS, Resource::ENDPOINT_SLICES].contains(&key.resource)
            || (is_edit && world.checker.pending_pods().any(|pod| pod.uid() == change.object().uid()))
    };
    let missed = world.journal[settled..].iter().map(|(_, change)| change).find(|change| !is_excused(change));
    assert_eq!(missed.map(trace::line), None, "new components found work in a settled cluster");
}

fn chosen_seeds() -> Range<u64> {
    let Ok(text) = std::env::var("TOWTANK_SEEDS") else { return USUAL_SEEDS };
    let number = |text: &str| text.parse::<u64>().expect("TOWTANK_SEEDS is a number, or FIRST..END");
    text.split_once("..").map_or_else(|| number(&text)..number(&text) + 1, |(first, end)| number(first)..number(end))
}

#[test]
fn seeds() {
    let seeds = chosen_seeds();
    let (next, count) = (AtomicU64::new(seeds.start), seeds.clone().count());
    let (failed, totals) = (Mutex::new(Vec::new()), Mutex::new(BTreeMap::new()));
    let work = || {
        while let Some(seed) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|seed| seeds.contains(seed)) {
            let Ok(run) = catch_unwind(|| play(seed, count == 1)) else {
                println!("To replay that failure, set TOWTANK_SEEDS={seed}");
                failed.lock().push(seed);
                continue;
            };
            for (what, number) in run.faults.into_iter().chain([("changes", run.journal.len() as u64)]) {
                *totals.lock().entry(what).or_insert(0) += number;
            }
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    let (failed, totals) = (failed.into_inner(), totals.into_inner());
    println!("{count} seeds: {totals:?}");
    assert!(failed.is_empty(), "{} seeds failed: {failed:?}", failed.len());
    let missing = Vec::from_iter(FAULTS.into_iter().filter(|fault| count >= 100 && !totals.contains_key(fault)));
    assert!(missing.is_empty(), "there were no {missing:?}");
}

#[test]
fn a_seed_replays_to_the_byte() {
    let history = |seed| {
        let changes = play(seed, false).journal.into_iter();
        changes.map(|(time, change)| (time, change.revision(), change.object().tree().clone())).collect::<Vec<_>>()
    };
    for seed in 0..4 {
        assert!(history(seed) == thread::spawn(move || history(seed)).join().unwrap(), "seed {seed}");
    }
}
