//! The scheduler through its public interface.

mod extension;
mod reference;
mod rig;
mod scripts;
