//! Ties a partition's folder to its topic id.
//!
//! The id is the name of an empty file. That has no content for a crash to tear, and is durable
//! with the first segment's directory entry, so a first append waits for no fsync.

use std::path::{Path, PathBuf};

use super::Log;
use crate::disk::Disk;
use crate::error::{Context, LogError, Result};
use crate::fs::OpenMode;

const TOPIC_ID_PREFIX: &str = "topic-id.";
const KAFKA_TOPIC_ID_FILE: &str = "partition.metadata";
pub(crate) const STRAY_FOLDER: &str = "stray";

pub(crate) fn topic_id_among(names: &[String]) -> Option<&str> {
    names.iter().find_map(|name| name.strip_prefix(TOPIC_ID_PREFIX))
}

impl Log {
    pub(super) fn mark_folder(&self) -> Result<()> {
        let path = self.dir.join(format!("{TOPIC_ID_PREFIX}{}", self.topic_id));
        self.disk.open(&path, OpenMode::Create).map(drop)
    }

    /// The files in the log's folder, if it has one. Another topic's folder is set aside.
    pub(super) fn claim_folder(&mut self) -> Result<Option<Vec<String>>> {
        let Some(names) = self.disk.list(&self.dir)? else { return Ok(None) };
        if names.iter().any(|name| name == KAFKA_TOPIC_ID_FILE) {
            let reason = "was written by Apache Kafka. Move it out of the data folder".into();
            return Err(LogError::Foreign { path: self.dir.clone(), reason });
        }
        match topic_id_among(&names) {
            Some(topic_id) if topic_id == self.topic_id => {}
            Some(other_id) => {
                self.recovery.set_aside = Some(set_aside(&self.disk, &self.dir, other_id)?);
                return Ok(None);
            }
            None => {
                self.mark_folder()?;
                self.disk.sync_dir(&self.dir)?;
            }
        }
        Ok(Some(names))
    }
}

/// Moves a partition's folder under `stray/`, and returns where it is then.
pub(crate) fn set_aside(disk: &Disk, dir: &Path, topic_id: &str) -> Result<PathBuf> {
    // The folder keeps its name, which may already be as long as a name can be.
    let shelf = disk.root.join(STRAY_FOLDER).join(format!("{}.{topic_id}", disk.clock.wall_ms()));
    let moved = shelf.join(dir.file_name().unwrap_or_default());
    let _shelving = disk.shelving.lock();
    disk.create_dirs(&shelf)?;
    disk.change_entries(&disk.root, || {
        disk.change_entries(&shelf, || disk.fs.rename(dir, &moved).context("set aside", dir))
    })?;
    Ok(moved)
}
