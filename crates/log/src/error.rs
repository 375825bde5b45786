use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) type Result<T, E = LogError> = std::result::Result<T, E>;

/// Why a log refused or failed an operation. Paths print quoted and escaped.
#[derive(Debug, Clone, thiserror::Error)]
pub enum LogError {
    #[error("Offset {offset} is outside the log, which runs from {log_start} to {log_end}")]
    OffsetOutOfRange { offset: i64, log_start: i64, log_end: i64 },
    #[error("The record batch is corrupt: {0}")]
    CorruptBatch(String),
    #[error("The record batch is invalid: {0}")]
    InvalidBatch(String),
    #[error("The record batch cannot be decompressed: {0}")]
    Undecodable(String),
    #[error("{count} of the batch's records were rejected; the first: {}", first(errors))]
    InvalidRecords { count: u32, bad_timestamp: bool, errors: Vec<(i32, String)> },
    #[error("The record batch has at least {bytes} bytes, and max.message.bytes is {limit}")]
    MessageTooLarge { bytes: usize, limit: u32 },
    #[error("The record batch has {bytes} bytes, and segment.bytes is {limit}")]
    LargerThanSegment { bytes: u32, limit: u64 },
    #[error("A zstd batch needs Produce version 7 or later")]
    ZstdNotAllowed,
    #[error("The record batch is transactional, but is not part of an open transaction")]
    NoTransaction,
    #[error("The record batch is transactional, but its request has no transactional id")]
    NoTransactionalId,
    #[error("Producer {producer_id} has an open transaction, and sent a batch outside it")]
    OutsideTransaction { producer_id: i64 },
    #[error("The partition has {limit} open transactions, and takes no more until one ends")]
    TooManyTransactions { limit: usize },
    #[error("Coordinator epoch {epoch} is older than {current}, which has written a marker")]
    StaleCoordinatorEpoch { epoch: i32, current: i32 },
    #[error("Producer {producer_id} sent sequence {sequence}, and {expected} was expected")]
    OutOfOrderSequence { producer_id: i64, sequence: i32, expected: i32 },
    #[error("Producer {producer_id} sent epoch {epoch}, but has already used epoch {current}")]
    StaleProducerEpoch { producer_id: i64, epoch: i16, current: i16 },
    #[error("This broker does not lead the partition")]
    NotLeader,
    #[error("This broker leads the partition, and follows no other")]
    NotFollower,
    #[error("Leader epoch {epoch} is older than the log's epoch {current}")]
    FencedLeaderEpoch { epoch: i32, current: i32 },
    #[error("Leader epoch {epoch} is newer than the log's epoch {current}")]
    UnknownLeaderEpoch { epoch: i32, current: i32 },
    #[error("Topic {topic:?}, partition {partition}, id {topic_id:?} cannot name a log")]
    InvalidName { topic: String, partition: i32, topic_id: String },
    #[error("The log is closed")]
    Closed,
    #[error("Cannot {action} {path:?}: {cause}")]
    Io { action: &'static str, path: PathBuf, cause: Arc<io::Error> },
    #[error("The data folder is offline, because syncing {path:?} failed: {cause}")]
    Offline { path: PathBuf, cause: Arc<io::Error> },
    #[error(
        "The partition is stopped, because {path:?} is damaged: {reason}. Restore its folder from \
         a backup, or delete klamm.checkpoint in it to give up the records from the damage on"
    )]
    Damaged { path: PathBuf, reason: String },
    #[error("The partition is stopped, because {path:?} {reason}")]
    Foreign { path: PathBuf, reason: String },
}

fn first(errors: &[(i32, String)]) -> &str {
    errors.first().map_or("", |(_, message)| message)
}

impl LogError {
    /// The error code that Kafka puts on the wire for the same cause.
    pub fn code(&self) -> i16 {
        match self {
            Self::Undecodable(_) => -1,
            Self::OffsetOutOfRange { .. } => 1,
            Self::CorruptBatch(_) => 2,
            Self::NotLeader | Self::NotFollower | Self::Closed => 6,
            Self::MessageTooLarge { .. } => 10,
            Self::InvalidName { .. } => 17,
            Self::LargerThanSegment { .. } => 18,
            // NOT_ENOUGH_REPLICAS, which every producer retries.
            Self::TooManyTransactions { .. } => 19,
            Self::InvalidRecords { bad_timestamp: true, .. } => 32,
            Self::OutOfOrderSequence { .. } => 45,
            Self::StaleProducerEpoch { .. } => 47,
            Self::NoTransaction | Self::OutsideTransaction { .. } => 48,
            Self::StaleCoordinatorEpoch { .. } => 52,
            Self::NoTransactionalId => 53,
            Self::Io { .. }
            | Self::Offline { .. }
            | Self::Damaged { .. }
            | Self::Foreign { .. } => 56,
            Self::FencedLeaderEpoch { .. } => 74,
            Self::UnknownLeaderEpoch { .. } => 75,
            Self::ZstdNotAllowed => 76,
            Self::InvalidBatch(_) | Self::InvalidRecords { .. } => 87,
        }
    }

    /// The index in the batch and the reason of each rejected record, as in Produce v8 and later.
    pub fn record_errors(&self) -> &[(i32, String)] {
        match self {
            Self::InvalidRecords { errors, .. } => errors,
            _ => &[],
        }
    }

    /// Whether stored records are lost, so that trying again cannot help.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged { .. })
    }

    pub(crate) fn damaged(path: &Path, reason: impl Into<String>) -> Self {
        Self::Damaged { path: path.to_owned(), reason: reason.into() }
    }

    pub(crate) fn is_disk_full(&self) -> bool {
        matches!(self.io_kind(), Some(io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
    }

    pub(crate) fn io_kind(&self) -> Option<io::ErrorKind> {
        match self {
            Self::Io { cause, .. } => Some(cause.kind()),
            _ => None,
        }
    }
}

/// Adds the action and the path to an I/O error.
pub(crate) trait Context<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| LogError::Io { action, path: path.to_owned(), cause: Arc::new(cause) })
    }
}

/// Turns "not found" into `None`.
pub(crate) fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.io_kind() == Some(io::ErrorKind::NotFound) => Ok(None),
        other => other.map(Some),
    }
}

/// Forgives a full disk, for a write that only saves work later.
pub(crate) fn unless_disk_full(result: Result<()>) -> Result<()> {
    match result {
        Err(error) if error.is_disk_full() => Ok(()),
        other => other,
    }
}
