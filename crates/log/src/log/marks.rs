//! Offsets that the segments do not tell, and that must outlive the checkpoint.
//!
//! Each is in the name of an empty file, which a crash cannot tear and a full disk rarely refuses.

use std::path::{Path, PathBuf};

use crate::disk::Disk;
use crate::error::{Context, Result, if_found};
use crate::fs::OpenMode;

pub(super) struct Marks {
    /// The records below it are deleted, whether or not their segments are still there.
    pub(super) log_start: Mark,
    /// Only below it can compaction have left gaps in the offsets.
    pub(super) compacted: Mark,
}

impl Marks {
    pub(super) fn among(names: &[String]) -> Self {
        Self {
            log_start: Mark::among(names, "log-start."),
            compacted: Mark::among(names, "compacted-to."),
        }
    }
}

impl Default for Marks {
    fn default() -> Self {
        Self::among(&[])
    }
}

/// It has no file while it is 0.
pub(super) struct Mark {
    prefix: &'static str,
    offset: i64,
}

impl Mark {
    fn among(names: &[String], prefix: &'static str) -> Self {
        let offsets = names.iter().filter_map(|name| name.strip_prefix(prefix)?.parse().ok());
        Self { prefix, offset: offsets.fold(0, i64::max) }
    }

    pub(super) fn offset(&self) -> i64 {
        self.offset
    }

    fn path(&self, dir: &Path, offset: i64) -> PathBuf {
        dir.join(format!("{}{offset}", self.prefix))
    }

    /// Never lowers the mark. Afterwards it is durable, and so is every other entry of the folder.
    pub(super) fn raise(&mut self, disk: &Disk, dir: &Path, offset: i64) -> Result<()> {
        disk.change_entries(dir, || {
            if offset > self.offset {
                let (old, new) = (self.path(dir, self.offset), self.path(dir, offset));
                if if_found(disk.fs.rename(&old, &new).context("rename", &old))?.is_none() {
                    disk.open(&new, OpenMode::Create)?;
                }
                self.offset = offset;
            }
            Ok(())
        })
    }
}
