pub mod up;
pub mod why;
