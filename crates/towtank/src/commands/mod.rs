mod audit;
mod client;
pub mod outage;
pub mod run;
pub mod up;
pub mod why;
