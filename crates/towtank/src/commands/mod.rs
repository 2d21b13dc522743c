pub mod run;
pub mod up;
pub mod why;
