//! Fills a cluster before it starts. A kept cluster has moved on since, so the same input is loaded only once.

use towtank_autoscaler::NodeGroup;
use towtank_model::Seed;
use towtank_scenario::Import;
use towtank_server::Server;

use crate::output;

/// Returns a notice if nothing was loaded. A copy that `is_followed` must start from what its source holds now.
pub async fn load_once(server: &Server, import: Import, is_followed: bool) -> anyhow::Result<Option<String>> {
    let name = (server.is_durable() && !is_followed).then(|| format!("load-{:016x}", import.fingerprint()));
    let load = async {
        output::remark(import.load(server.api()).await?.to_string().trim_end());
        anyhow::Ok(())
    };
    let is_new = match name {
        Some(name) => server.once(&name, load).await?,
        None => load.await.map(|()| true)?,
    };
    Ok((!is_new)
        .then(|| "an earlier start of this cluster loaded the same objects, so they are left as they are".into()))
}

pub async fn create_nodes_once(server: &Server, groups: &[NodeGroup]) -> anyhow::Result<()> {
    let sizes = groups.iter().fold(Seed(0), |sum, group| sum.with(&group.name).with_number(group.size as u64));
    let create = async { anyhow::Ok(towtank_scenario::create_nodes(groups, server.api()).await?) };
    server.once(&format!("nodes-{:016x}", sizes.0), create).await.map(drop)
}
