//! What the live page costs at full scale, with a real browser on it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use towtank_suites::{Access, Towtank};

use super::Sizes;
use super::rollout::{Client, Deployment};
use crate::contenders::Contender;
use crate::namespace::Namespace;
use crate::report::Figure;
use crate::usage::Processes;

/// Each has a tenth of the Pods, and the first is rolled.
const DEPLOYMENTS: [&str; 10] = ["booking", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
const PODS_ON_A_NODE: u32 = 30;

/// Whether the page is open in each rollout. The order cancels a steady drift, such as from Events that pile up.
const ROUNDS: [bool; 8] = [false, true, true, false, true, false, false, true];

const BROWSER_SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../views/browser/watch.js");

/// Headless Chromium, which ends when its script's input does.
struct Browser {
    script: Child,
    answers: BufReader<ChildStdout>,
}

impl Browser {
    fn launch() -> Result<Browser> {
        let script = Command::new("node").arg(BROWSER_SCRIPT).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut script = script.context("starting node")?;
        let mut browser = Browser { answers: BufReader::new(script.stdout.take().context("no output")?), script };
        browser.ask("close").context("the browser did not start: run `tools/browser install` first")?;
        Ok(browser)
    }

    fn ask(&mut self, line: &str) -> Result<u64> {
        writeln!(self.script.stdin.as_mut().context("no input")?, "{line}")?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        answer.trim().parse().context("the browser gave no answer")
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.script.wait();
    }
}

pub fn measure(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    if !matches!(contender, Contender::WholeTowtank { .. }) {
        return Ok(Vec::new());
    }
    let (mut browser, nodes) = (Browser::launch()?, sizes.page_nodes.get());
    let mut towtank = Towtank::start(&["--nodes", &nodes.to_string()])?;
    let (access, processes) = (Access::read(&towtank.kubeconfig())?, Processes::new(vec![towtank.process_id()]));
    let (link, namespace) = (towtank.page_link()?, Namespace::create(&access)?);
    let replicas = nodes * PODS_ON_A_NODE / DEPLOYMENTS.len() as u32;
    let deployments = DEPLOYMENTS.map(|name| Deployment { name, replicas });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut client = runtime.block_on(Client::open(contender, &access, &namespace, replicas))?;
    let mut roll_out = |deployment, generation| runtime.block_on(client.roll_out(deployment, generation, 0));
    deployments.iter().try_for_each(|deployment| roll_out(deployment, 1))?;
    // The first rollout costs more than the later ones.
    roll_out(&deployments[0], 2)?;

    processes.settle()?;
    let first_view = Duration::from_millis(browser.ask(&link)?);
    browser.ask("close")?;
    let (mut cpu, mut updates) = ([Duration::ZERO; 2], 0);
    for (is_open, generation) in ROUNDS.into_iter().zip(3..) {
        is_open.then(|| browser.ask(&link)).transpose()?;
        let before = processes.settle()?;
        roll_out(&deployments[0], generation)?;
        cpu[usize::from(is_open)] += processes.settle()?.saturating_sub(before);
        updates += is_open.then(|| browser.ask("close")).transpose()?.unwrap_or(0);
    }
    ensure!(updates > 0, "the open page was never brought up to date");

    let each = ROUNDS.len() as u32 / 2;
    let rollout = format!("roll {replicas} replicas");
    let added = 100.0 * (cpu[1].div_duration_f64(cpu[0]) - 1.0);
    Ok(vec![
        Figure::milliseconds(
            format!("page, {nodes} Nodes and {} Pods: first view", nodes * PODS_ON_A_NODE),
            first_view,
        ),
        Figure::milliseconds(format!("{rollout}, page closed: server CPU"), cpu[0] / each),
        Figure::milliseconds(format!("{rollout}, page open: server CPU"), cpu[1] / each),
        Figure::plain(format!("{rollout}: CPU that the page adds"), "%", added),
        Figure::plain(format!("{rollout}: updates of the page"), "count", updates as f64 / f64::from(each)),
    ])
}
