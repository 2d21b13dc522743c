//! Where threads meet. Each test runs twice: large on real threads, and small under shuttle, which chooses whose turn it
//! is before each use of the store's lock. `docs/guarantees.md` says what each proves.

mod audit;
mod cluster;
mod cool_downs;
mod hints;
mod requests;
mod results;
mod store;
mod threads;
