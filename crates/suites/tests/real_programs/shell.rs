//! A terminal in front of a fresh towtank. Every method panics with the command and its output if it goes wrong.

use std::fs;
use std::process::Command;

use anyhow::ensure;
use towtank_suites::{Clients, Outcome, PATIENCE, Process, Towtank, towtank_binary, wait_for};

pub struct Shell {
    clients: Clients,
    pub towtank: Towtank,
}

impl Shell {
    /// Starts `towtank up --nodes 3`, with a copy of `inputs/` as the working folder.
    pub fn new() -> Self {
        let towtank = Towtank::start(&["--nodes", "3"]).unwrap();
        let clients = Clients::new(&towtank.kubeconfig()).unwrap();
        for input in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real_programs/inputs")).unwrap() {
            let input = input.unwrap();
            fs::copy(input.path(), clients.home().join(input.file_name())).unwrap();
        }
        Self { clients, towtank }
    }

    /// As [`new`](Self::new), with the application of `ferry.yaml` Available.
    pub fn with_application() -> Self {
        let shell = Self::new();
        shell.run("kubectl apply -f ferry.yaml");
        shell.run("kubectl wait --for=condition=Available deployments --all");
        shell.until("kubectl get deployments -o jsonpath={..readyReplicas}", "3 2 1 1");
        shell
    }

    /// Starts a line of `kubectl`, `helm` or `towtank`. Words are split at spaces, except within single quotes.
    pub fn spawn(&self, line: &str) -> Process {
        let words = split(line);
        let mut command;
        if words[0] == "towtank" {
            command = Command::new(towtank_binary().unwrap());
            command.args(&words[1..]).arg("--kubeconfig").arg(self.towtank.kubeconfig());
        } else {
            command = self.clients.command(words[0]).unwrap();
            command.args(&words[1..]);
        }
        Process::spawn(&mut command).unwrap()
    }

    pub fn attempt(&self, line: &str) -> Outcome {
        self.spawn(line).finish(PATIENCE).unwrap()
    }

    /// Runs a line that must succeed, and returns its output, trimmed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.attempt(line).success().unwrap().trim().to_owned()
    }

    #[track_caller]
    pub fn expect(&self, line: &str, expected: &str) {
        assert_eq!(self.run(line), expected, "from `{line}`");
    }

    /// Runs a line whose output must hold each of `parts`, however its columns are padded.
    #[track_caller]
    pub fn expect_parts(&self, line: &str, parts: &[&str]) {
        let output = self.run(line);
        for part in parts {
            assert!(squeeze(&output).contains(part), "`{line}` did not print {part:?}:\n{output}");
        }
    }

    /// Runs a line that must fail, saying `complaint`.
    #[track_caller]
    pub fn expect_failure(&self, line: &str, complaint: &str) {
        let outcome = self.attempt(line);
        assert!(!outcome.status.success() && outcome.stderr.contains(complaint), "wanted {complaint:?}: {outcome}");
    }

    /// Repeats a line until it prints `expected`.
    #[track_caller]
    pub fn until(&self, line: &str, expected: &str) {
        let attempt = || {
            let output = self.attempt(line).success()?;
            ensure!(output.trim() == expected, "it printed {output:?}");
            Ok(())
        };
        wait_for(&format!("`{line}` to print {expected:?}"), PATIENCE, attempt).unwrap();
    }

    /// Replaces text that occurs once in a file of the working folder.
    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) {
        let path = self.clients.home().join(file);
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(text.matches(from).count(), 1, "{from:?} in {file}");
        fs::write(path, text.replace(from, to)).unwrap();
    }

    /// Runs a line with its output sent to a file of the working folder.
    #[track_caller]
    pub fn save(&self, line: &str, file: &str) {
        fs::write(self.clients.home().join(file), self.run(line)).unwrap();
    }
}

/// Waits until a running client has printed `part`, however its columns are padded.
#[track_caller]
pub fn until_printed(client: &mut Process, part: &str) {
    let attempt = |client: &Process| {
        let output = client.stdout()?;
        ensure!(squeeze(&output).contains(part), "it printed:\n{output}");
        Ok(())
    };
    client.wait_for(&format!("the output {part:?}"), attempt).unwrap();
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn split(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for (index, piece) in line.split('\'').enumerate() {
        if index % 2 == 1 {
            words.push(piece);
        } else {
            words.extend(piece.split_whitespace());
        }
    }
    words
}
