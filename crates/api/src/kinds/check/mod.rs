//! The words in which validation is written. A [`Field`] is a place in an object together with what is there, and
//! each of its checks is one of Kubernetes' rules, with the real reason and message.

mod field;

pub(crate) use field::{Field, faults_of};
