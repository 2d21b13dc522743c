//! Histories of 16 clients, checked by Porcupine. `TOWTANK_FAULTS` says how many kills a history spans.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::join_all;
use http::Method;
use porcupine_rs::{CheckResult, Model, Operation, check_operations_timeout};
use serde_json::{Value, json};
use tokio::task::block_in_place;
use tokio::time::sleep;
use towtank_suites::{Access, PATIENCE};

use super::client::{Client, MAPS, access, items, map};
use super::{NO_COMPONENTS, Store, random_below};
use crate::number_from;

const CLIENTS: u32 = 16;

/// The checker's search grows exponentially with the operations that overlap on one ConfigMap. So the clients share a
/// few at a time, and move on to the next few after so many operations.
const NAMES_AT_A_TIME: u64 = 3;
const OPERATIONS_A_TIME: u64 = 100;

/// How many operations end between two kills.
const OPERATIONS_A_FAULT: u64 = 300;

/// A ConfigMap that holds a number, or is absent. Every write has a number of its own.
#[derive(Clone)]
struct Register;

/// Each ends with its outcome: whether it took effect, or `None` if no answer said.
#[derive(Clone, Debug)]
enum Step {
    Read(Option<u64>),
    Create(u64, Option<bool>),
    Write(u64, Option<bool>),
    Swap { from: u64, to: u64, outcome: Option<bool> },
    Delete(Option<bool>),
}

impl Model for Register {
    type State = Option<u64>;
    type Op = (u64, Step);
    type Metadata = ();

    fn partition_operations(history: &[Operation<Self>]) -> Vec<Vec<Operation<Self>>> {
        let mut by_name: BTreeMap<u64, Vec<_>> = BTreeMap::new();
        history.iter().for_each(|operation| by_name.entry(operation.op.0).or_default().push(operation.clone()));
        by_name.into_values().collect()
    }

    fn init() -> Option<u64> {
        None
    }

    fn step(&state: &Option<u64>, (_, step): &Self::Op) -> (bool, Option<u64>) {
        let (applies, next, outcome) = match *step {
            Step::Read(found) => return (found == state, state),
            Step::Create(number, outcome) => (state.is_none(), Some(number), outcome),
            Step::Write(number, outcome) => (state.is_some(), Some(number), outcome),
            Step::Swap { from, to, outcome } => (state == Some(from), Some(to), outcome),
            Step::Delete(outcome) => (state.is_some(), None, outcome),
        };
        (outcome.is_none_or(|applied| applied == applies), if applies { next } else { state })
    }
}

struct Run {
    start: Instant,
    replicas: RefCell<Vec<Access>>,
    begun: Cell<u64>,
    is_over: Cell<bool>,
    history: RefCell<Vec<Operation<Register>>>,
}

fn number_in(object: &Value) -> Option<u64> {
    object["data"]["text"].as_str()?.parse().ok()
}

impl Run {
    /// Connects again, to any replica, after each failure.
    async fn client(&self, id: u32) {
        while !self.is_over.get() {
            let access = self.replicas.borrow()[random_below(2) as usize % self.replicas.borrow().len()].clone();
            if let Ok(client) = Client::at(&access).await {
                let mut seen = Value::Null;
                while !self.is_over.get() && self.operate(id, &client, &mut seen).await {}
            }
            sleep(Duration::from_millis(100)).await;
        }
    }

    /// Returns whether an answer came. `seen` is the object as this client last saw it.
    async fn operate(&self, id: u32, client: &Client, seen: &mut Value) -> bool {
        let number = self.begun.replace(self.begun.get() + 1);
        let key = number / OPERATIONS_A_TIME * NAMES_AT_A_TIME + u64::from(id) % NAMES_AT_A_TIME;
        let text = number.to_string();
        let (name, path) = (format!("r{key}"), format!("{MAPS}/r{key}"));
        let known = number_in(seen).filter(|_| seen["metadata"]["name"] == name);
        let choice = random_below(10);
        let (method, path, body) = match choice {
            0 | 1 => (Method::POST, MAPS.into(), map(&name, &text)),
            2 => (Method::DELETE, path, Value::Null),
            3 => (Method::PATCH, path, json!({"data": {"text": text}})),
            4..=6 if known.is_some() => {
                (Method::PUT, path, json!({"metadata": seen["metadata"], "data": {"text": text}}))
            }
            7 => (Method::GET, format!("{MAPS}?fieldSelector=metadata.name={name}"), Value::Null),
            _ => (Method::GET, path, Value::Null),
        };
        let now = || self.start.elapsed().as_nanos() as i64;
        let call_time = now();
        let answer = client.send(method.clone(), &path, &body).await.ok().filter(|(status, _)| *status < 500);
        let return_time = if answer.is_some() { now() } else { i64::MAX };
        let outcome = answer.as_ref().map(|(status, _)| *status < 300);
        if let Some((status, reply)) = answer {
            assert!(matches!(status, 200 | 201 | 404 | 409), "{reply}");
            *seen = if choice == 7 { items(&reply).first().cloned().unwrap_or_default() } else { reply };
        }
        let step = match (method, known) {
            (Method::POST, _) => Step::Create(number, outcome),
            (Method::DELETE, _) => Step::Delete(outcome),
            (Method::PATCH, _) => Step::Write(number, outcome),
            (Method::PUT, Some(from)) => Step::Swap { from, to: number, outcome },
            _ if outcome.is_some() => Step::Read(number_in(seen)),
            _ => return false,
        };
        let operation = Operation { client_id: Some(id), call_time, return_time, op: (key, step), metadata: None };
        self.history.borrow_mut().push(operation);
        outcome.is_some()
    }

    async fn let_operations_pass(&self) {
        let answered =
            || self.history.borrow().iter().filter(|operation| operation.return_time < i64::MAX).count() as u64;
        let (goal, start) = (answered() + OPERATIONS_A_FAULT, Instant::now());
        while answered() < goal {
            assert!(start.elapsed() < PATIENCE, "the cluster has stopped answering");
            sleep(Duration::from_millis(20)).await;
        }
    }
}

#[tokio::main]
async fn check(mut store: Store) -> Result<()> {
    let mut replicas = store.start_replicas(&[NO_COMPONENTS])?;
    let accesses = replicas.iter().map(access).collect::<Result<_>>()?;
    let (begun, is_over, history) = Default::default();
    let run = Run { start: Instant::now(), replicas: RefCell::new(accesses), begun, is_over, history };
    let faults = async {
        for fault in 0..number_from("TOWTANK_FAULTS", 6)? as usize {
            run.let_operations_pass().await;
            match &mut store {
                Store::Memory => {}
                // In turn, so that the leader is among them.
                Store::Etcd(etcd) if fault % 2 == 0 => {
                    etcd.kill(fault / 2 % 3);
                    run.let_operations_pass().await;
                    etcd.start(fault / 2 % 3)?;
                }
                _ => {
                    drop(replicas.remove(0));
                    if !replicas.is_empty() {
                        run.replicas.borrow_mut().remove(0);
                        run.let_operations_pass().await;
                    }
                    replicas.push(block_in_place(|| store.start(&[NO_COMPONENTS]))?);
                    *run.replicas.borrow_mut() = replicas.iter().map(access).collect::<Result<_>>()?;
                }
            }
        }
        run.let_operations_pass().await;
        run.is_over.set(true);
        anyhow::Ok(())
    };
    tokio::try_join!(faults, async { Ok(join_all((0..CLIENTS).map(|id| run.client(id))).await) })?;

    let mut history = run.history.take();
    let unanswered = history.iter().filter(|operation| operation.return_time == i64::MAX).count();
    println!("{} operations, of which {unanswered} writes got no answer", history.len());
    assert_eq!(check_operations_timeout(&history, PATIENCE), CheckResult::Ok);

    // The checker must notice a read that comes after all the rest and finds the first of two swapped numbers.
    let (key, from) = (history.iter())
        .find_map(|operation| match operation.op {
            (key, Step::Swap { from, outcome: Some(true), .. }) => Some((key, from)),
            _ => None,
        })
        .expect("some swap has succeeded");
    history.retain(|operation| operation.op.0 == key);
    let (time, op) = (i64::MAX - 1, (key, Step::Read(Some(from))));
    history.push(Operation { client_id: None, call_time: time, return_time: time, op, metadata: None });
    assert_eq!(check_operations_timeout(&history, PATIENCE), CheckResult::Illegal);
    Ok(())
}

#[test]
fn in_memory() -> Result<()> {
    check(Store::Memory)
}

#[test]
fn on_disk_through_kills() -> Result<()> {
    check(Store::disk()?)
}

#[test]
fn on_two_replicas_while_they_and_etcds_members_are_killed() -> Result<()> {
    check(Store::etcd(3)?)
}
