//! The real etcd on loopback, whose members can be killed and started again.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::Result;
use tempfile::TempDir;

use crate::Process;
use crate::programs::real_program;

/// Killed on drop.
pub struct Etcd {
    members: Vec<Member>,
    flags: Vec<String>,
    folder: TempDir,
}

struct Member {
    url: String,
    peer_url: String,
    process: Option<Process>,
}

impl Etcd {
    /// Returns before it answers. It serves TLS if `flags` name a `--cert-file`.
    pub fn launch(members: usize, flags: &[&str]) -> Result<Etcd> {
        let scheme = if flags.iter().any(|flag| flag.starts_with("--cert-file")) { "https" } else { "http" };
        let member = |ports: &[u16]| Member {
            url: format!("{scheme}://127.0.0.1:{}", ports[0]),
            peer_url: format!("http://127.0.0.1:{}", ports[1]),
            process: None,
        };
        let members: Vec<_> = free_ports(2 * members)?.chunks(2).map(member).collect();
        let peers = members.iter().enumerate().map(|(number, member)| format!("m{number}={}", member.peer_url));
        let mut flags: Vec<_> = flags.iter().map(|flag| flag.to_string()).collect();
        flags.push(format!("--initial-cluster={}", Vec::from_iter(peers).join(",")));
        let mut etcd = Etcd { members, flags, folder: TempDir::new()? };
        (0..etcd.members.len()).try_for_each(|number| etcd.start(number))?;
        Ok(etcd)
    }

    pub fn start(&mut self, number: usize) -> Result<()> {
        let Member { url, peer_url, process } = &mut self.members[number];
        let mut command = real_program("etcd")?;
        command.current_dir(&self.folder).arg(format!("--name=m{number}")).args(&self.flags);
        command.args(["--listen-client-urls", url, "--advertise-client-urls", url]);
        command.args(["--listen-peer-urls", peer_url, "--initial-advertise-peer-urls", peer_url]);
        *process = Some(Process::spawn(&mut command)?);
        Ok(())
    }

    pub fn kill(&mut self, number: usize) {
        self.members[number].process = None;
    }

    /// As `--etcd-servers` takes them.
    pub fn urls(&self) -> String {
        Vec::from_iter(self.members.iter().map(|member| member.url.as_str())).join(",")
    }

    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        self.members.iter().flat_map(|member| &member.process)
    }
}

pub(crate) fn free_ports(count: usize) -> Result<Vec<u16>> {
    // Holding them all at once makes them differ.
    let held = (0..count).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).collect::<Result<Vec<_>, _>>()?;
    held.iter().map(|listener| Ok(listener.local_addr()?.port())).collect()
}
