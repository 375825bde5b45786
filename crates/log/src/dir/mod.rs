//! The data folder: its lock, its identity, and the logs in it.

mod deletion;
mod error;
mod identity;
mod marker;
mod slots;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use klamm_runtime::Clock;
use parking_lot::{Mutex, MutexGuard};

pub use deletion::Remains;
pub use error::OpenError;

use crate::config::LogConfig;
use crate::disk::Disk;
use crate::error::{Context, LogError, Result, unless_disk_full};
use crate::fs::{File, FileSystem, OpenMode};
use crate::log::Log;
use crate::producers::EvictedProducers;
use identity::Identity;
use marker::CleanMarker;
use slots::{Partition, Slot, Slots, Twin};

const LOCK_FILE: &str = "klamm.lock";

/// Any of these shows that a folder is Apache Kafka's.
const KAFKA_FILES: [&str; 5] = [
    "meta.properties",
    "bootstrap.checkpoint",
    "__cluster_metadata-0",
    "recovery-point-offset-checkpoint",
    "replication-offset-checkpoint",
];

#[derive(Debug, Clone, Copy)]
pub struct LogDirOptions {
    pub node_id: i32,
    /// How many segment files stay open, those that a `FileSlice` holds included.
    pub max_open_files: usize,
    pub producer_id_expiration_ms: i64,
    /// How many producers one partition remembers, at about 300 bytes each.
    pub max_producers: usize,
    /// Once all partitions together have this many, each grows only to an equal share.
    pub max_total_producers: usize,
}

/// A locked data folder. Dropping it without `close` abandons it.
pub struct LogDir {
    disk: Arc<Disk>,
    identity: Mutex<Identity>,
    last_stop: Mutex<CleanMarker>,
    /// `None` once the data folder is closed.
    partitions: Mutex<Option<Slots>>,
    /// Held throughout closing.
    lock_file: Mutex<Option<Arc<dyn File>>>,
}

impl std::fmt::Debug for LogDir {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("LogDir").field("path", &self.disk.root).finish_non_exhaustive()
    }
}

impl LogDir {
    /// Makes the folder if it is missing, and locks it. A folder that is refused is not changed.
    pub fn open(
        fs: Arc<dyn FileSystem>,
        clock: Arc<Clock>,
        path: &Path,
        options: LogDirOptions,
    ) -> Result<Arc<Self>, OpenError> {
        let disk = Disk::new(fs, clock, path, options);
        let is_new = disk.create_dirs(path)?;
        // Once before the lock file is made, and again when nobody else can change the answer.
        inspect(&disk, options.node_id)?;
        let lock_path = path.join(LOCK_FILE);
        let lock_file = disk.open(&lock_path, OpenMode::Create)?;
        if !lock_file.try_lock().context("lock", &lock_path)? {
            return Err(OpenError::Locked { path: path.to_owned() });
        }
        let (names, identity) = inspect(&disk, options.node_id)?;

        let last_stop = CleanMarker::take(&disk, &names)?;
        disk.release_reserve()?;
        if names != [LOCK_FILE] {
            // Also without a marker: a killed process may have removed that, or renamed a folder.
            disk.sync_dir(path)?;
        }
        if !is_new && identity.is_none() {
            disk.sync_own_entry()?;
        }
        deletion::remove_remains(&disk, &names);
        let identity = match identity {
            Some(identity) => identity,
            None => Identity::new(options.node_id).save(&disk)?,
        };
        let ignores_case = disk.size(&path.join(LOCK_FILE.to_uppercase()))?.is_some();
        Ok(Arc::new(Self {
            disk: Arc::new(disk),
            identity: Mutex::new(identity),
            last_stop: Mutex::new(last_stop),
            partitions: Mutex::new(Some(Slots::new(names, ignores_case))),
            lock_file: Mutex::new(Some(lock_file)),
        }))
    }

    pub fn cluster_id(&self) -> Option<String> {
        self.identity.lock().cluster_id.clone()
    }

    /// Records durably which cluster the folder belongs to. That never changes afterwards.
    pub fn bind_cluster_id(&self, cluster_id: &str) -> Result<(), OpenError> {
        let lock_file = self.lock_file.lock();
        lock_file.as_ref().ok_or(LogError::Closed)?;
        match self.cluster_id() {
            Some(stored) if stored == cluster_id => Ok(()),
            Some(stored) => {
                let (path, wanted) = (self.disk.root.clone(), cluster_id.to_owned());
                Err(OpenError::OtherCluster { path, stored, wanted })
            }
            None => {
                let mut identity = self.identity.lock().clone();
                identity.cluster_id = Some(cluster_id.to_owned());
                *self.identity.lock() = identity.save(&self.disk)?;
                Ok(())
            }
        }
    }

    /// The broker epoch with which the last run called `close`, unless a partition's folder has
    /// gone since. Recovery does not depend on it.
    pub fn clean_shutdown_epoch(&self) -> Option<i64> {
        self.last_stop.lock().broker_epoch
    }

    /// Whether an fsync has failed. From then on every log refuses every call. Does not block.
    pub fn is_offline(&self) -> bool {
        self.disk.check_online().is_err()
    }

    /// What all recoveries have scanned, those that are still running included. Does not block.
    pub fn scanned_bytes(&self) -> u64 {
        self.disk.scanned_bytes.load(Ordering::Relaxed)
    }

    /// Does not block.
    pub fn evicted_producers(&self) -> EvictedProducers {
        self.disk.producer_budget.evicted()
    }

    /// Recovers a partition's log, or starts an empty one, which costs no I/O. A log that is open
    /// is returned as it is, with the new settings. A log with another topic id is closed, and its
    /// folder set aside.
    pub fn open_log(
        &self,
        topic: &str,
        partition: i32,
        topic_id: &str,
        config: LogConfig,
    ) -> Result<Arc<Log>> {
        let name = folder_name(topic, partition, topic_id)?;
        let dir = self.disk.root.join(&name);
        let slot = self.partition(&name)?.map_err(|Twin(owner)| LogError::Foreign {
            path: dir.clone(),
            reason: format!(
                "is the same folder as {owner:?} on a file system that ignores case. Delete one \
                 of the two topics, or move the data folder to a case-sensitive volume"
            ),
        })?;
        let mut partition = self.lock_partition(&slot)?;
        if let Some(replaced) = partition.log.take_if(|log| log.topic_id() != topic_id) {
            replaced.discard();
        }
        if let Some(log) = &partition.log {
            log.set_config(config);
            return Ok(Arc::clone(log));
        }
        let mut log = Log::new(Arc::clone(&self.disk), dir, topic_id, config);
        if std::mem::replace(&mut partition.may_be_on_disk, true) {
            log = log.recover()?;
        }
        let high_watermark = self.last_stop.lock().take_high_watermark(&name, topic_id);
        match high_watermark {
            Some(offset) => log.restore_high_watermark(offset),
            None => log.settle_start()?,
        }
        Ok(Arc::clone(partition.log.insert(Arc::new(log))))
    }

    fn partition(&self, name: &str) -> Result<Result<Slot, Twin>> {
        self.disk.check_online()?;
        Ok(self.partitions.lock().as_mut().ok_or(LogError::Closed)?.claim(name))
    }

    /// While the guard is held, the data folder stays locked.
    fn lock_partition<'a>(&self, slot: &'a Mutex<Partition>) -> Result<MutexGuard<'a, Partition>> {
        let partition = slot.lock();
        self.partitions.lock().is_some().then_some(partition).ok_or(LogError::Closed)
    }

    /// Syncs every log and unlocks the folder. The clean marker comes last, and only if every log
    /// closed well; else the first failure is returned. A second call does nothing.
    pub fn close(&self, broker_epoch: Option<i64>) -> Result<()> {
        self.shut_down(|logs| {
            let closed: Vec<_> = logs.iter().map(|(_, log)| log.close()).collect();
            self.disk.check_online()?;
            closed.into_iter().collect::<Result<()>>()?;
            unless_disk_full(self.last_stop.lock().renew(&self.disk, broker_epoch, logs))
        })
    }

    /// Unlocks the folder as a killed process would: with no sync and no marker. It waits only for
    /// writes in progress, which must not reach a folder that another broker may have opened.
    pub fn abandon(&self) {
        let _nothing_can_fail = self.shut_down(|logs| {
            logs.iter().for_each(|(_, log)| log.abandon());
            Ok(())
        });
    }

    fn shut_down(&self, stop_logs: impl FnOnce(&[(String, Arc<Log>)]) -> Result<()>) -> Result<()> {
        let mut lock_file = self.lock_file.lock();
        let Some(partitions) = self.partitions.lock().take() else { return Ok(()) };
        let logs: Vec<_> = partitions
            .into_named()
            .filter_map(|(name, it)| Some((name, it.lock().log.take()?)))
            .collect();
        let stopped = stop_logs(&logs);
        self.disk.open_files.clear();
        self.disk.indexes.clear();
        *lock_file = None;
        stopped
    }
}

impl Drop for LogDir {
    fn drop(&mut self) {
        self.abandon();
    }
}

/// Lists the folder and reads its identity, unless this node must not use it.
fn inspect(disk: &Disk, node_id: i32) -> Result<(Vec<String>, Option<Identity>), OpenError> {
    let path = disk.root.clone();
    let names = disk.list(&path)?.unwrap_or_default();
    if let Some(file) = KAFKA_FILES.into_iter().find(|file| names.iter().any(|name| name == file)) {
        return Err(OpenError::KafkaData { path, file });
    }
    match Identity::load(disk)? {
        // A start that was refused before it joined a cluster has left nothing of that node's.
        Some(Identity { node_id: stored, cluster_id: None, .. }) if stored != node_id => {
            Ok((names, None))
        }
        Some(Identity { node_id: stored, .. }) if stored != node_id => {
            Err(OpenError::OtherNode { path, stored, wanted: node_id })
        }
        identity => Ok((names, identity)),
    }
}

fn folder_name(topic: &str, partition: i32, topic_id: &str) -> Result<String> {
    if !is_safe_name(topic) || !is_safe_name(topic_id) || partition < 0 {
        let (topic, topic_id) = (topic.to_owned(), topic_id.to_owned());
        return Err(LogError::InvalidName { topic, partition, topic_id });
    }
    Ok(format!("{topic}-{partition}"))
}

/// Kafka's rule for topic names, which keeps a name from leading out of the data folder.
fn is_safe_name(name: &str) -> bool {
    (1..=249).contains(&name.len())
        && !matches!(name, "." | "..")
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}
