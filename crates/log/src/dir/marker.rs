//! The proof that a broker stopped with all its records on the disk.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::OpenError;
use super::deletion::partition_of;
use crate::disk::Disk;
use crate::error::{LogError, Result};
use crate::log::Log;
use crate::sealed::{Loaded, Sealed};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct CleanMarker {
    /// The registration under which the broker ran, if it had one.
    pub(super) broker_epoch: Option<i64>,
    /// The partitions' folders by name, each with its topic id and high watermark if known.
    folders: BTreeMap<String, Option<(String, i64)>>,
}

impl Sealed for CleanMarker {
    const FILE: &str = "klamm.clean-shutdown";
    const VERSION: u32 = 1;
}

impl CleanMarker {
    /// Reads the marker and removes it, which the caller makes durable. It names no epoch if it is
    /// missing or damaged, or if a folder has gone since.
    pub(super) fn take(disk: &Disk, names: &[String]) -> Result<Self, OpenError> {
        let mut marker = match Self::load(disk, &disk.root) {
            Ok(Loaded::Missing) => return Ok(Self::default()),
            Ok(Loaded::Corrupt) => Self::default(),
            Ok(Loaded::Intact(marker)) => marker,
            Err(LogError::Foreign { path, reason }) => {
                return Err(OpenError::NewerFile { path, reason });
            }
            Err(error) => return Err(error.into()),
        };
        disk.remove(&disk.root.join(Self::FILE))?;
        let present = names.iter().filter(|name| marker.folders.contains_key(*name)).count();
        if present < marker.folders.len() {
            marker.broker_epoch = None;
        }
        Ok(marker)
    }

    /// Gives a high watermark once, as it is stale when its log has been open.
    pub(super) fn take_high_watermark(&mut self, name: &str, topic_id: &str) -> Option<i64> {
        let (known_id, high_watermark) = self.folders.remove(name)??;
        (known_id == topic_id).then_some(high_watermark)
    }

    /// Writes the next marker. It carries over what this one knows of logs that were not opened.
    pub(super) fn renew(
        &self,
        disk: &Disk,
        broker_epoch: Option<i64>,
        logs: &[(String, Arc<Log>)],
    ) -> Result<()> {
        let names = disk.list(&disk.root)?.unwrap_or_default().into_iter();
        let mut folders: BTreeMap<_, _> = names
            .filter(|name| partition_of(Path::new(name)).is_some())
            .map(|name| (name.clone(), self.folders.get(&name).cloned().flatten()))
            .collect();
        for (name, log) in logs.iter().filter(|(_, log)| log.has_folder()) {
            let known = (log.topic_id().to_owned(), log.offsets().high_watermark);
            folders.insert(name.clone(), Some(known));
        }
        let marker = Self { broker_epoch, folders };
        disk.with_reserve(|_| marker.save(disk, &disk.root))
            .inspect_err(|_| drop(disk.remove(&disk.root.join(Self::FILE))))
    }
}
