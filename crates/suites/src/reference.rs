//! The reference: a real Kubernetes control plane on loopback. It has no kubelet, so no Pod ever runs on it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use ring::rand::{self, SystemRandom};
use serde_json::json;
use tempfile::TempDir;

use crate::etcd::free_ports;
use crate::programs::real_program;
use crate::{Clients, Etcd, Process};

// The files in the folder that every server runs in. One key pair serves TLS and signs service account tokens.
const CERTIFICATE: &str = "server.crt";
const KEY: &str = "server.key";
const TOKENS: &str = "tokens.csv";
const KUBECONFIG: &str = "kubeconfig";

/// A flag for both sides of a comparison. These plugins count on controllers and kubelets that may not be running.
pub const WITHOUT_ADMISSION: &str = "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition";

/// A program that can join etcd and kube-apiserver.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    Scheduler,
    Controllers,
}

/// etcd, kube-apiserver and any [`Part`]s, all killed on drop.
pub struct Reference {
    parts: Vec<Process>,
    api_server: Process,
    etcd: Etcd,
    folder: TempDir,
}

impl Reference {
    /// Starts etcd and kube-apiserver, and returns when they are ready. `flags` go last, and so override.
    pub fn start(flags: &[&str]) -> Result<Self> {
        let mut reference = Self::launch(flags)?;
        let clients = Clients::new(&reference.kubeconfig())?;
        reference.wait_for("/readyz", || clients.get("/readyz"))?;
        Ok(reference)
    }

    /// As [`start`](Self::start), but returns before the server answers.
    pub fn launch(flags: &[&str]) -> Result<Self> {
        // towtank keeps its state in memory, so the reference is not made to wait for a disk either.
        Self::launch_on(Etcd::launch(1, &["--unsafe-no-fsync"])?, flags)
    }

    pub fn launch_on(etcd: Etcd, flags: &[&str]) -> Result<Self> {
        let (folder, secure_port) = (TempDir::new()?, free_ports(1)?[0]);
        write_credentials(folder.path(), secure_port)?;
        let api_server = spawn_api_server(folder.path(), &etcd.urls(), secure_port, flags)?;
        Ok(Self { parts: Vec::new(), api_server, etcd, folder })
    }

    /// Waits until `attempt` succeeds, or fails with kube-apiserver's log.
    pub fn wait_for<T>(&mut self, what: &str, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        self.api_server.wait_for(what, |_| attempt())
    }

    /// Launches `part` with no port, no election and in effect no limit on its rate of requests.
    pub fn add(&mut self, part: Part, flags: &[&str]) -> Result<()> {
        let (program, own_flags): (_, &[_]) = match part {
            Part::Scheduler => ("kube-scheduler", &[]),
            Part::Controllers => {
                ("kube-controller-manager", &["--root-ca-file", CERTIFICATE, "--service-account-private-key-file", KEY])
            }
        };
        let mut command = real_program(program)?;
        command.current_dir(&self.folder).args(["--kubeconfig", KUBECONFIG, "--secure-port=0", "--leader-elect=false"]);
        command.args(["--kube-api-qps=100000", "--kube-api-burst=100000"]).args(own_flags).args(flags);
        self.parts.push(Process::spawn(&mut command)?);
        Ok(())
    }

    /// All but the node lifecycle controller, which would take every Node for dead.
    pub fn add_scheduler_and_controllers(&mut self) -> Result<()> {
        self.add(Part::Scheduler, &[])?;
        self.add(Part::Controllers, &["--controllers=*,-node-lifecycle-controller"])
    }

    pub fn log_of_last_part(&self) -> Result<fs::File> {
        self.parts.last().ok_or_else(|| anyhow!("no part is running"))?.log()
    }

    pub fn remove_parts(&mut self) {
        self.parts.clear();
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join(KUBECONFIG)
    }

    pub fn process_ids(&self) -> Vec<u32> {
        self.etcd.processes().chain([&self.api_server]).chain(&self.parts).map(Process::id).collect()
    }
}

fn write_credentials(folder: &Path, port: u16) -> Result<()> {
    let pair = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    let secret = rand::generate::<[u8; 32]>(&SystemRandom::new()).map_err(|_| anyhow!("no random bytes"))?;
    let token = BASE64_URL_SAFE_NO_PAD.encode(secret.expose());
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "reference", "cluster": {
            "server": format!("https://127.0.0.1:{port}"),
            "certificate-authority-data": BASE64_STANDARD.encode(pair.cert.pem()),
        }}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "reference", "context": {"cluster": "reference", "user": "admin"}}],
        "current-context": "reference",
    });
    fs::write(folder.join(CERTIFICATE), pair.cert.pem())?;
    fs::write(folder.join(KEY), pair.signing_key.serialize_pem())?;
    fs::write(folder.join(TOKENS), format!("{token},admin,admin,system:masters\n"))?;
    Ok(fs::write(folder.join(KUBECONFIG), kubeconfig.to_string())?)
}

fn spawn_api_server(folder: &Path, etcd_url: &str, port: u16, flags: &[&str]) -> Result<Process> {
    Process::spawn(
        real_program("kube-apiserver")?
            .current_dir(folder)
            .args(["--etcd-servers", etcd_url, "--secure-port", &port.to_string(), "--bind-address=127.0.0.1"])
            // An Endpoints object may not hold a loopback address, so the server must not try to publish its own.
            .args(["--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"])
            .args(["--tls-cert-file", CERTIFICATE, "--tls-private-key-file", KEY])
            .args(["--token-auth-file", TOKENS, "--authorization-mode=RBAC"])
            .args(["--service-account-key-file", CERTIFICATE, "--service-account-signing-key-file", KEY])
            .arg("--service-account-issuer=https://kubernetes.default.svc")
            .args(["--service-cluster-ip-range=10.96.0.0/16", "--allow-privileged"])
            .args(flags),
    )
}
