//! The CPU and resident memory of a new cluster that has nothing to do, summed over its processes.

use anyhow::Result;

use super::Sizes;
use crate::contenders::{Contender, Parts};
use crate::report::Figure;

pub fn measure(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    let (_cluster, processes) = contender.settled(Parts::ApiServer)?;
    let cpu = processes.cpu_each_second(sizes.idle_seconds)?;
    Ok(vec![
        Figure::milliseconds("idle CPU each second", cpu),
        Figure::mebibytes("idle memory", processes.resident_bytes()?),
    ])
}
