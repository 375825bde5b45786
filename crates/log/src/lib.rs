//! The partition log: record batches in Kafka's segment layout, with their indexes, producer
//! state, transactions, leader epochs and crash recovery. `docs/storage.md` describes the files.
//!
//! The crate is synchronous and starts no threads. A method blocks on the disk unless its
//! documentation says that it does not.

mod batch;
mod cache;
mod checkpoint;
mod config;
mod dir;
mod disk;
mod epochs;
mod error;
mod fs;
mod log;
mod producers;
mod sealed;
mod segment;
mod transactions;

pub use batch::{
    BatchInfo, ClientRecord, EndTransaction, KeyValue, ProducerEpoch, ProducerStamp, Stored,
    decode_batch, encode_batch, is_transactional,
};
pub use config::{Compression, LogConfig, TimestampType};
pub use dir::{LogDir, LogDirOptions, OpenError, Remains};
pub use error::LogError;
pub use fs::{Faults, FaultyFileSystem, File, FileSystem, OpenMode, OsFileSystem};
pub use log::{
    AppendInfo, AppendOptions, BatchTransaction, CompactOptions, Compacted, FileSlice, Isolation,
    Log, Offsets, Produced, ReadOptions, ReadResult, Recovery, TimestampedOffset,
    WRITE_BACK_DELAY_MS, WRITE_BACK_STEP_BYTES,
};
pub use producers::{EvictedProducers, ProducerState, Verified};
pub use segment::Aborted;
