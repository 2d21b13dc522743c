//! The scheduler through its public interface.

mod annotations;
mod extension;
mod reference;
mod retries;
mod rig;
mod scripts;
