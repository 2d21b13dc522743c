mod audit;
pub mod run;
pub mod up;
pub mod why;
