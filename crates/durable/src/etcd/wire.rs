//! The fields of etcd's v3 messages that towtank uses. A `oneof` is written as optional fields, which encode the same.

use bytes::Bytes;
use prost::Message;

#[derive(Clone, Message)]
pub struct Header {
    #[prost(uint64, tag = 3)]
    pub revision: u64,
}

#[derive(Clone, Message)]
pub struct Pair {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(uint64, tag = 3)]
    pub mod_revision: u64,
    #[prost(bytes = "bytes", tag = 5)]
    pub value: Bytes,
}

#[derive(Clone, Message)]
pub struct Range {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub range_end: String,
    #[prost(uint64, tag = 3)]
    pub limit: u64,
    #[prost(uint64, tag = 4)]
    pub revision: u64,
    #[prost(bool, tag = 8)]
    pub keys_only: bool,
}

#[derive(Clone, Message)]
pub struct RangeReply {
    #[prost(message, required, tag = 1)]
    pub header: Header,
    #[prost(message, repeated, tag = 2)]
    pub pairs: Vec<Pair>,
    #[prost(bool, tag = 3)]
    pub more: bool,
}

#[derive(Clone, Message)]
pub struct Put {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(bytes = "bytes", tag = 2)]
    pub value: Bytes,
}

#[derive(Clone, Message)]
pub struct Step {
    #[prost(message, optional, tag = 1)]
    pub range: Option<Range>,
    #[prost(message, optional, tag = 2)]
    pub put: Option<Put>,
    /// A `DeleteRangeRequest`, whose key has the same number.
    #[prost(message, optional, tag = 3)]
    pub delete: Option<Range>,
}

#[derive(Clone, Message)]
pub struct StepReply {
    #[prost(message, optional, tag = 1)]
    pub range: Option<RangeReply>,
}

/// The default comparison is for equality.
#[derive(Clone, Message)]
pub struct Compare {
    #[prost(int32, tag = 2)]
    target: i32,
    #[prost(string, tag = 3)]
    key: String,
    #[prost(uint64, optional, tag = 6)]
    mod_revision: Option<u64>,
}

#[derive(Clone, Message)]
pub struct Txn {
    #[prost(message, repeated, tag = 1)]
    pub compare: Vec<Compare>,
    #[prost(message, repeated, tag = 2)]
    pub success: Vec<Step>,
    #[prost(message, repeated, tag = 3)]
    pub failure: Vec<Step>,
}

#[derive(Clone, Message)]
pub struct TxnReply {
    #[prost(message, required, tag = 1)]
    pub header: Header,
    #[prost(bool, tag = 2)]
    pub succeeded: bool,
    #[prost(message, repeated, tag = 3)]
    pub replies: Vec<StepReply>,
}

#[derive(Clone, Message)]
pub struct Compact {
    #[prost(uint64, tag = 1)]
    pub revision: u64,
}

#[derive(Clone, Message)]
pub struct Watch {
    #[prost(message, required, tag = 1)]
    pub create: WatchFrom,
}

#[derive(Clone, Message)]
pub struct WatchFrom {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub range_end: String,
    #[prost(uint64, tag = 3)]
    pub start_revision: u64,
}

#[derive(Clone, Message)]
pub struct WatchReply {
    #[prost(bool, tag = 4)]
    pub canceled: bool,
    #[prost(uint64, tag = 5)]
    pub compact_revision: u64,
    #[prost(string, tag = 6)]
    pub cancel_reason: String,
    #[prost(message, repeated, tag = 11)]
    pub events: Vec<Event>,
}

#[derive(Clone, Message)]
pub struct Event {
    /// An enum of two: `PUT` and `DELETE`.
    #[prost(bool, tag = 1)]
    pub is_deletion: bool,
    #[prost(message, required, tag = 2)]
    pub pair: Pair,
}

impl Range {
    pub fn of(key: String) -> Range {
        Range { key, ..Range::default() }
    }

    /// `folder` ends with a slash, after which `0` is the next character.
    pub fn under(folder: &str) -> Range {
        Range { range_end: format!("{}0", &folder[..folder.len() - 1]), ..Range::of(folder.into()) }
    }

    pub fn without_values(self) -> Range {
        Range { keys_only: true, ..self }
    }
}

impl RangeReply {
    /// That of the one key asked for, or 0 if it is absent.
    pub fn mod_revision(&self) -> u64 {
        self.pairs.first().map_or(0, |pair| pair.mod_revision)
    }
}

impl Compare {
    /// An absent key was last changed at 0.
    pub fn last_changed(key: String, revision: u64) -> Compare {
        const MOD_REVISION: i32 = 2;
        Compare { target: MOD_REVISION, key, mod_revision: Some(revision) }
    }
}

impl Step {
    pub fn range(range: Range) -> Step {
        Step { range: Some(range), ..Step::default() }
    }

    pub fn put(key: String, value: impl Into<Bytes>) -> Step {
        Step { put: Some(Put { key, value: value.into() }), ..Step::default() }
    }

    pub fn delete(key: String) -> Step {
        Step { delete: Some(Range::of(key)), ..Step::default() }
    }
}
