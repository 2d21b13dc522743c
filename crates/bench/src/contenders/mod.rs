//! The control planes that are compared, and how each is started.

mod external;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;
use towtank_suites::{Access, Etcd, PATIENCE, Part, Reference, Towtank, WITHOUT_ADMISSION, probe, wait_for};

pub use external::External;
use external::Started;

use crate::floor::Floor;
use crate::namespace::Namespace;
use crate::usage::Processes;

/// What runs on both sides of the like-for-like comparison.
#[derive(Clone, Copy)]
pub enum Parts {
    ApiServer,
    /// It answers a write only after an fsync.
    DurableApiServer,
    WithScheduler,
    WithSchedulerAndControllers,
}

pub enum Contender {
    /// etcd and kube-apiserver, with its watch cache on.
    Reference,
    External(External),
    /// Does the reference's job and no more.
    Towtank,
    /// Also schedules and runs every Pod.
    WholeTowtank {
        nodes: NonZeroUsize,
    },
}

/// A control plane that answers. If it was started for the benchmark, it stops on drop.
pub struct Cluster {
    pub access: Access,
    owner: Owner,
    _data_dir: Option<TempDir>,
}

enum Owner {
    Reference(Reference),
    External(Started),
    Towtank(Towtank),
}

impl Contender {
    /// The other control plane comes first: the ratios are against it.
    pub fn all(external: External, nodes: NonZeroUsize) -> [Self; 3] {
        let other = if external.is_given() { Self::External(external) } else { Self::Reference };
        [other, Self::Towtank, Self::WholeTowtank { nodes }]
    }

    pub fn name(&self) -> String {
        match self {
            Self::Reference => "reference".into(),
            Self::External(_) => "other".into(),
            Self::Towtank => "towtank".into(),
            Self::WholeTowtank { nodes } => format!("all on, {nodes} nodes"),
        }
    }

    /// Whether it was running before the benchmark, and so outlives it.
    pub fn is_borrowed(&self) -> bool {
        matches!(self, Self::External(external) if !external.can_start())
    }

    pub fn can_run_controllers(&self) -> bool {
        !matches!(self, Self::External(external) if !external.has_controllers)
    }

    pub fn has_kubelets(&self) -> bool {
        matches!(self, Self::WholeTowtank { .. } | Self::External(External { has_kubelets: true, .. }))
    }

    /// Gives `work` the path of a new Namespace's Pods, and leaves nothing in a borrowed cluster even if it fails.
    pub fn in_namespace<T>(&self, cluster: &Cluster, work: impl FnOnce(String) -> Result<T>) -> Result<T> {
        let namespace = Namespace::create(&cluster.access)?;
        let outcome = work(namespace.path_of("pods"));
        let removed = if self.is_borrowed() { namespace.remove(&cluster.access) } else { Ok(()) };
        outcome.and_then(|measured| removed.map(|()| measured))
    }

    /// Only the like-for-like towtank is compared with a floor.
    #[tokio::main(flavor = "current_thread")]
    pub async fn floor(&self, measure: impl AsyncFnOnce(&Floor) -> Result<Duration>) -> Result<Option<Duration>> {
        Ok(if matches!(self, Self::Towtank) { Some(measure(&Floor::launch()?).await?) } else { None })
    }

    /// Launches a new cluster, and returns at its first successful authenticated request.
    pub fn launch(&self, parts: Parts) -> Result<Cluster> {
        let components = match parts {
            Parts::ApiServer | Parts::DurableApiServer => "--components=none",
            Parts::WithScheduler => "--components=scheduler",
            Parts::WithSchedulerAndControllers => "--components=controllers,scheduler",
        };
        let folder = matches!(parts, Parts::DurableApiServer).then(TempDir::new).transpose()?;
        let data_dir = folder.as_ref().map(|folder| format!("--data-dir={}", folder.path().display()));
        let towtank = |flags: &[&str]| Towtank::start(&[flags, data_dir.as_deref().as_slice()].concat());
        let mut owner = match self {
            Self::Reference if folder.is_some() => {
                Owner::Reference(Reference::launch_on(Etcd::launch(1, &[])?, &[WITHOUT_ADMISSION])?)
            }
            Self::Reference => Owner::Reference(Reference::launch(&[WITHOUT_ADMISSION])?),
            Self::External(external) => Owner::External(external.start()?),
            Self::Towtank => Owner::Towtank(towtank(&[components, WITHOUT_ADMISSION])?),
            Self::WholeTowtank { nodes } => Owner::Towtank(towtank(&["--nodes", &nodes.to_string()])?),
        };
        let access = owner.first_answer()?;
        Ok(Cluster { access, owner, _data_dir: folder })
    }

    /// Launches a new cluster, and returns when it has finished starting and its processes are quiet.
    pub fn settled(&self, parts: Parts) -> Result<(Cluster, Processes)> {
        let mut cluster = self.launch(parts)?;
        wait_for("/readyz", PATIENCE, || probe(&cluster.access, "/readyz"))?;
        if let Owner::Reference(reference) = &mut cluster.owner {
            match parts {
                Parts::ApiServer | Parts::DurableApiServer => {}
                Parts::WithScheduler => reference.add(Part::Scheduler, &[])?,
                Parts::WithSchedulerAndControllers => reference.add_scheduler_and_controllers()?,
            }
        }
        let processes = Processes::new(match &mut cluster.owner {
            Owner::Reference(reference) => reference.process_ids(),
            Owner::External(started) => started.process_ids()?,
            Owner::Towtank(towtank) => vec![towtank.process_id()],
        });
        processes.settle()?;
        Ok((cluster, processes))
    }
}

impl Owner {
    fn kubeconfig(&self) -> PathBuf {
        match self {
            Self::Reference(reference) => reference.kubeconfig(),
            Self::External(started) => started.kubeconfig(),
            Self::Towtank(towtank) => towtank.kubeconfig(),
        }
    }

    fn first_answer(&mut self) -> Result<Access> {
        let kubeconfig = self.kubeconfig();
        // The kubeconfig, or a certificate that it names, may appear only as the server starts.
        let attempt = || {
            let access = Access::read(&kubeconfig)?;
            probe(&access, "/api/v1/namespaces")?;
            Ok(access)
        };
        match self {
            Self::Reference(reference) => reference.wait_for("a first answer", attempt),
            Self::External(started) => started.wait_for("a first answer", attempt),
            Self::Towtank(_) => attempt(),
        }
    }
}
