//! The resident memory of a new cluster that has nothing to do, summed over its processes.

use std::time::Duration;

use anyhow::Result;

use super::Sizes;
use crate::contenders::Contender;
use crate::report::Figure;

pub fn measure(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    let (_cluster, processes) = contender.settled()?;
    std::thread::sleep(Duration::from_secs(sizes.idle_seconds));
    Ok(vec![Figure::mebibytes("idle memory", processes.resident_bytes()?)])
}
