//! Keeps the metadata log: opaque batches at consecutive offsets, behind at most one snapshot.
//! What a batch means is TypeScript's business, and so is how the log is laid out in ZooKeeper.

mod container;
mod embedded;
mod error;
mod files;
mod tables;
mod unsynced;
mod value;
pub mod zookeeper;

pub use embedded::EmbeddedLog;
pub use error::StoreError;
pub use files::Files;
pub use unsynced::UnsyncedFiles;

/// Stands for every batch below `end_offset`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub end_offset: u64,
    pub data: Vec<u8>,
}

/// The log from some offset to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tail {
    /// Present when it has replaced the batch at that offset. The batches then follow it.
    pub snapshot: Option<Snapshot>,
    pub batches: Vec<Vec<u8>>,
}
