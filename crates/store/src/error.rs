use std::io::{self, ErrorKind};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the file does not exist")]
    Missing,
    #[error("another broker has the file open")]
    Locked,
    #[error("{0}")]
    Damaged(String),
    #[error("it has format {found}, and this release reads up to format {supported}")]
    NewerFormat { found: u8, supported: u8 },
    /// The caller's idea of the log is out of date. Nothing was written.
    #[error("offset {offset} does not fit a log that ends at {end_offset}")]
    Conflict { offset: u64, end_offset: u64 },
    /// A write may or may not have landed. The next call opens the file afresh.
    #[error(transparent)]
    Io(io::Error),
    #[error("the store is closed")]
    Closed,
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::Missing,
            // How redb reports a file that is empty, cut short or not its own.
            ErrorKind::InvalidData | ErrorKind::UnexpectedEof => Self::Damaged(error.to_string()),
            _ => Self::Io(error),
        }
    }
}

impl From<redb::Error> for StoreError {
    fn from(error: redb::Error) -> Self {
        match error {
            redb::Error::Io(error) => error.into(),
            redb::Error::PreviousIo => Self::Io(io::Error::other(error.to_string())),
            redb::Error::DatabaseAlreadyOpen | redb::Error::LockProtocolMismatch => Self::Locked,
            _ => Self::Damaged(error.to_string()),
        }
    }
}

macro_rules! from_redb {
    ($($kind:ident),*) => {$(
        impl From<redb::$kind> for StoreError {
            fn from(error: redb::$kind) -> Self {
                redb::Error::from(error).into()
            }
        }
    )*};
}

from_redb!(CommitError, DatabaseError, StorageError, TableError, TransactionError);
