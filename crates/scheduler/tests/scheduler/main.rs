//! The scheduler through its public interface.

mod extension;
mod reference;
mod retries;
mod rig;
mod scripts;
