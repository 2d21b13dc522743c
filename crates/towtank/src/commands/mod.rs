mod audit;
mod client;
mod feed;
mod follow;
mod live_copy;
pub mod outage;
pub mod run;
pub mod up;
pub mod why;
