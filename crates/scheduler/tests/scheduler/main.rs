//! The scheduler through its public interface.

mod annotations;
mod extenders;
mod extension;
mod recall;
mod reference;
mod retries;
mod rig;
mod scripts;
