//! The words in which validation and warnings are written. A [`Field`] is a place in an object together with what is
//! there, and each of its checks is one of Kubernetes' rules, with the real reason and message:
//!
//! ```text
//! port.at("name").must_be(formats::port_name).unique_in(&mut names);
//! port.at("containerPort").require().port_number();
//! ```
//!
//! A check passes over a field that is not set, so `require` comes first where one must be.

mod addresses;
mod conditions;
mod constraints;
mod field;
pub(crate) mod formats;
mod labels;
mod report;
mod webhooks;

pub(crate) use addresses::{are_dual_stack, parse_address, parse_network, standard_address, standard_network};
pub(crate) use constraints::{Alternative, Seen};
pub(crate) use field::Field;
pub(crate) use report::{faults_after, faults_of, line, warnings_of};
