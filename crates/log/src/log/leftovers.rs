//! Finishes, at a start, the deletions and the swap that a crash has cut short.

use super::Log;
use super::cleaner::Swap;
use crate::error::{Context, Result};
use crate::segment::{INDEX_EXTENSIONS, LOG_EXTENSION, Segment};

impl Log {
    /// Puts the draft that the checkpoint names in its segment's place, and removes any other.
    pub(super) fn settle_drafts(&self, names: &[String], committed: Option<Swap>) -> Result<()> {
        for draft in names.iter().filter(|name| Swap::is_draft(name)).map(|n| self.dir.join(n)) {
            // The checkpoint of a killed process may not be durable yet.
            self.disk.sync_dir(&self.dir)?;
            match committed.filter(|swap| swap.draft_path(&self.dir) == draft) {
                Some(swap) => {
                    let path = Segment::path_of(&self.dir, swap.base_offset);
                    self.disk.fs.rename(&draft, &path).context("rename", &draft)?;
                }
                None => _ = self.disk.remove(&draft)?,
            }
        }
        Ok(())
    }

    /// Removes the files of segments that lie below the log start, or were merged into another.
    pub(super) fn remove_leftovers(&mut self, names: &[String]) -> Result<()> {
        let marked_start = self.maintainer.get_mut().marks.log_start.offset();
        let segments = self.state.get_mut().segments.iter();
        let kept: Vec<_> = segments.map(|entry| entry.summary.base_offset).collect();
        let is_leftover = |name: &&String| {
            let mut extensions = INDEX_EXTENSIONS.iter().chain([&LOG_EXTENSION]);
            let base_offset = extensions.find_map(|it| Segment::parse_name(name, it));
            base_offset.is_some_and(|base_offset| match kept.binary_search(&base_offset) {
                Ok(_) => false,
                Err(0) => base_offset < marked_start,
                Err(place) => place < kept.len(),
            })
        };
        let leftovers: Vec<_> = names.iter().filter(is_leftover).collect();
        if leftovers.is_empty() {
            return Ok(());
        }
        // What makes them dispensable must be durable before their removal can be.
        self.disk.sync_dir(&self.dir)?;
        for name in leftovers {
            self.disk.remove(&self.dir.join(name))?;
        }
        self.disk.sync_dir(&self.dir)
    }
}
