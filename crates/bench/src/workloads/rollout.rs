//! Creating a Deployment and then rolling it, with the scheduler and the controllers at work.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::future::try_join;
use http::{Method, StatusCode};
use towtank_model::codec::json;
use towtank_model::{Value, value};
use towtank_suites::kubelet::is_stopping;
use towtank_suites::{APPLY_PATCH, Access, Connection};

use super::Sizes;
use crate::contenders::{Contender, Parts};
use crate::kubelets::Kubelets;
use crate::namespace::Namespace;
use crate::report::Figure;
use crate::usage::{Processes, timed};
use crate::watch::Watch;

/// Rolled first and not counted, which also waits for the controllers to start.
const WARM_UP: Deployment = Deployment { name: "warm-up", replicas: 10 };

/// The first generation is created, and the second rolled to.
const LAST_GENERATION: i64 = 2;

pub struct Deployment {
    pub name: &'static str,
    pub replicas: u32,
}

pub struct Client {
    connection: Connection,
    deployments_path: String,
    deployments: Watch,
    /// `None` where the cluster has its own.
    kubelets: Option<Kubelets>,
}

pub fn measure(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    if !contender.can_run_controllers() {
        return Ok(Vec::new());
    }
    let (cluster, processes) = contender.settled(Parts::WithSchedulerAndControllers)?;
    let namespace = Namespace::create(&cluster.access)?;
    let deployment = Deployment { name: "booking", replicas: sizes.replicas.get() };
    let mut figures = deployment.measure(contender, &cluster.access, &processes, &namespace)?;
    processes.settle()?;
    figures.push(deployment.figure("idle CPU each second after", processes.cpu_each_second(sizes.idle_seconds)?));
    Ok(figures)
}

impl Deployment {
    #[tokio::main(flavor = "current_thread")]
    async fn measure(
        &self,
        contender: &Contender,
        access: &Access,
        processes: &Processes,
        namespace: &Namespace,
    ) -> Result<Vec<Figure>> {
        let mut client = Client::open(contender, access, namespace, self.replicas).await?;
        client.create_and_roll(&WARM_UP).await?;

        let (cpu, (wall_time, ())) = processes.cpu_for(timed(client.create_and_roll(self))).await?;

        let path = format!("{}?labelSelector=app%3D{}", namespace.path_of("pods"), self.name);
        let mut pods =
            json::decode(&client.connection.call(Method::GET, &path).await?)?.value["items"].items().to_vec();
        if matches!(contender, Contender::External(external) if external.has_kubelets) {
            // They may take their time over the last of the old Pods.
            pods.retain(|pod| !is_stopping(pod));
        }
        self.check(&pods)?;
        Ok(vec![self.figure("server CPU", cpu), self.figure("wall time", wall_time)])
    }

    fn manifest(&self, generation: i64) -> Result<Value> {
        let mut pod = super::typical_pod()?;
        let labels = value!({"app": self.name});
        pod.edit("metadata", |metadata| metadata.set("labels", labels.clone()));
        let set_image = |container: &mut Value| container.set("image", image_of(generation));
        pod.edit("spec", |spec| spec.edit("containers", |containers| containers.edit_items(set_image)));
        Ok(value!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": self.name},
            "spec": {
                "replicas": i64::from(self.replicas),
                "selector": {"matchLabels": labels},
                "template": {"metadata": pod["metadata"].clone(), "spec": pod["spec"].clone()}
            }
        }))
    }

    fn is_complete(&self, seen: &Value, generation: i64) -> bool {
        let is_full = |count: &str| seen["status"][count].as_int() == Some(self.replicas.into());
        seen["metadata"]["name"].text() == self.name
            && seen["status"]["observedGeneration"].as_int() == Some(generation)
            && ["replicas", "updatedReplicas", "availableReplicas"].into_iter().all(is_full)
    }

    /// The status alone does not show that the work was done.
    fn check(&self, pods: &[Value]) -> Result<()> {
        ensure!(pods.len() == self.replicas as usize, "the rollout left {} Pods", pods.len());
        for pod in pods {
            let is_new = |container: &Value| container["image"].text() == image_of(LAST_GENERATION);
            let is_running = !pod["spec"]["nodeName"].is_zero() && pod["status"]["phase"].text() == "Running";
            ensure!(is_running && pod["spec"]["containers"].items().iter().all(is_new), "the rollout left {pod}");
        }
        Ok(())
    }

    fn figure(&self, quantity: &str, time: Duration) -> Figure {
        Figure::milliseconds(format!("create and roll {} replicas: {quantity}", self.replicas), time)
    }
}

impl Client {
    pub async fn open(contender: &Contender, access: &Access, namespace: &Namespace, replicas: u32) -> Result<Self> {
        let connection = Connection::open(access).await?;
        let deployments_path = namespace.path_of_deployments();
        let deployments = Watch::open(connection.clone(), deployments_path.clone()).await?;
        let mut kubelets = None;
        if !contender.has_kubelets() {
            kubelets = Some(Kubelets::register(connection.clone(), namespace.path_of("pods"), replicas).await?);
        }
        Ok(Self { connection, deployments_path, deployments, kubelets })
    }

    async fn create_and_roll(&mut self, deployment: &Deployment) -> Result<()> {
        let replicas = deployment.replicas as usize;
        self.roll_out(deployment, 1, replicas).await?;
        // Each new Pod starts, and each old one finishes.
        self.roll_out(deployment, LAST_GENERATION, 2 * replicas).await
    }

    pub async fn roll_out(&mut self, deployment: &Deployment, generation: i64, chores: usize) -> Result<()> {
        let path = format!("{}/{}?fieldManager=bench", self.deployments_path, deployment.name);
        let manifest = deployment.manifest(generation)?.to_string();
        let reply = self.connection.send(Method::PATCH, &path, APPLY_PATCH, manifest.into()).await?;
        reply.expect(if generation == 1 { StatusCode::CREATED } else { StatusCode::OK })?;
        let completion = async {
            while !deployment.is_complete(&self.deployments.next().await?, generation) {}
            Ok(())
        };
        match &mut self.kubelets {
            Some(kubelets) => try_join(kubelets.do_chores(chores), completion).await.map(drop),
            None => completion.await,
        }
    }
}

fn image_of(generation: i64) -> String {
    format!("ferry.example/booking:1.4.{generation}")
}
