//! The time from launch, making credentials included, to the first successful authenticated request.

use std::time::Instant;

use anyhow::Result;

use super::Sizes;
use crate::contenders::{Contender, Parts};
use crate::report::Figure;
use crate::statistics::percentile;

pub fn measure(contender: &Contender, sizes: &Sizes) -> Result<Vec<Figure>> {
    if contender.is_borrowed() {
        return Ok(Vec::new());
    }
    let mut times = Vec::new();
    for _ in 0..sizes.starts.get() {
        let start = Instant::now();
        let cluster = contender.launch(Parts::ApiServer)?;
        times.push(start.elapsed());
        drop(cluster);
    }
    Ok(vec![Figure::milliseconds("time to ready", percentile(&mut times, 50))])
}
