//! The partition log: record batches in Kafka's segment layout, with their indexes, producer
//! state, leader epochs and crash recovery. `docs/storage.md` describes the files.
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

pub use batch::{BatchInfo, ClientRecord, KeyValue, ProducerStamp, decode_batch, encode_batch};
pub use config::{Compression, LogConfig, TimestampType};
pub use dir::{LogDir, LogDirOptions, OpenError, Remains};
pub use error::LogError;
pub use fs::{Faults, FaultyFileSystem, File, FileSystem, OpenMode, OsFileSystem};
pub use log::{
    AppendInfo, AppendOptions, CompactOptions, Compacted, FileSlice, Isolation, Log, Offsets,
    Produced, ReadOptions, ReadResult, Recovery, TimestampedOffset, WRITE_BACK_DELAY_MS,
    WRITE_BACK_STEP_BYTES,
};
pub use producers::ProducerState;
