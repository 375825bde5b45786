use std::path::PathBuf;

use crate::error::LogError;

/// Why a data folder cannot be used. Each prints as one line with the cause and the cure.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(
        "The data folder {path:?} is locked by another broker. Stop that one, or choose another \
         folder with --data-dir or log.dirs."
    )]
    Locked { path: PathBuf },
    #[error(
        "The data folder {path:?} holds Apache Kafka's own data ({file}), which Klamm leaves \
         untouched. Choose another folder with --data-dir or log.dirs."
    )]
    KafkaData { path: PathBuf, file: &'static str },
    #[error(
        "The data folder {path:?} belongs to node {stored}, not to node {wanted}. Set \
         node.id={stored}, or choose another folder with --data-dir or log.dirs."
    )]
    OtherNode { path: PathBuf, stored: i32, wanted: i32 },
    #[error(
        "The data folder {path:?} belongs to cluster {stored:?}, not to cluster {wanted:?}. \
         Restore that cluster's metadata, or choose another folder with --data-dir or log.dirs."
    )]
    OtherCluster { path: PathBuf, stored: String, wanted: String },
    #[error(
        "The data folder {path:?} has format version {version}, and this release reads up to \
         {supported}. Upgrade Klamm, or choose another folder with --data-dir or log.dirs."
    )]
    NewerFormat { path: PathBuf, version: u64, supported: u64 },
    #[error("The file {path:?} {reason}, or choose another folder with --data-dir or log.dirs.")]
    NewerFile { path: PathBuf, reason: String },
    #[error(
        "The file {path:?} is damaged ({reason:?}). Restore it from a backup, or delete it if the \
         folder is this node's."
    )]
    DamagedIdentity { path: PathBuf, reason: String },
    #[error(
        "{0}. Check the data folder's permissions and free space, or choose another with \
         --data-dir or log.dirs."
    )]
    Storage(#[from] LogError),
}
