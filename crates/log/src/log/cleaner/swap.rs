//! Puts a draft in the place of the segments that it was made from.
//!
//! The commit is a checkpoint that lists the new segment and names the draft. Before it, recovery
//! removes the draft; after it, recovery renames the draft and removes the old segments. The files
//! alone are also a whole log at every step, for a start that has no checkpoint.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::draft::Draft;
use crate::checkpoint::SavedSegment;
use crate::error::{Context, Result, unless_disk_full};
use crate::log::Log;
use crate::log::state::{IndexPlace, SegmentEntry, Skipped, State};
use crate::segment::Segment;

const DRAFT_SUFFIX: &str = ".cleaned";

/// Names a draft. The number tells it from the next draft of the same segment.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Swap {
    pub(crate) base_offset: i64,
    number: u64,
}

impl Swap {
    pub(super) fn after(last: Option<Self>, base_offset: i64) -> Self {
        Self { base_offset, number: last.map_or(0, |last| last.number + 1) }
    }

    pub(crate) fn draft_path(self, dir: &Path) -> PathBuf {
        let extension = format!("{}{DRAFT_SUFFIX}", self.number);
        Segment::path_of(dir, self.base_offset).with_extension(extension)
    }

    pub(crate) fn is_draft(name: &str) -> bool {
        name.ends_with(DRAFT_SUFFIX)
    }
}

impl State {
    /// Where the segments are, unless the log start has passed one or compaction is now off.
    fn place_of(&self, sources: &[SegmentEntry]) -> Option<Range<usize>> {
        let first = sources.first()?;
        let at = self.segments.iter().position(|it| Arc::ptr_eq(&it.segment, &first.segment))?;
        let is_wanted = self.config.compact && first.summary.next_offset > self.offsets.log_start;
        is_wanted.then_some(at..at + sources.len())
    }
}

impl Log {
    /// Returns false, having changed nothing, if the draft is no longer wanted.
    pub(super) fn swap(
        &self,
        swap: Swap,
        mut draft: Draft<'_>,
        sources: &[SegmentEntry],
    ) -> Result<bool> {
        draft.sync()?;
        let mut maintainer = self.maintainer.lock();
        let Some(place) = self.live_state()?.place_of(sources) else { return Ok(false) };
        let (summary, stamp) = (draft.summary, draft.index.stamp());
        let written_ms = sources.iter().map(|entry| entry.written_ms).fold(0, i64::max);

        // This makes the draft's directory entry durable too.
        maintainer.marks.compacted.raise(&self.disk, &self.dir, summary.next_offset)?;
        self.checkpoint_with(&mut maintainer, |checkpoint| {
            checkpoint
                .segments
                .splice(place.clone(), [SavedSegment { summary, stamp, written_ms }]);
            checkpoint.last_swap = Some(swap);
        })?;
        (draft.is_committed, maintainer.last_swap) = (true, Some(swap));

        // Readers need not wait for the rename: the file stays open for as long as the draft does.
        let segment = Segment::new(&self.dir, summary.base_offset, 0);
        segment.adopt(&self.disk, Arc::clone(&draft.file));
        let index = IndexPlace::Memory(Arc::clone(&draft.index));
        let skipped = Skipped {
            first_ms: sources.first().map_or(0, |entry| entry.skipped.first_ms),
            last_ms: sources.last().map_or(0, |entry| entry.skipped.last_ms),
        };
        let entry =
            SegmentEntry { segment: Arc::clone(&segment), summary, index, written_ms, skipped };
        let replaced = self.state.lock().replace_segments(place, Some(entry));
        // Only recovery can finish what is left of a committed swap.
        self.move_files(&draft.path, &replaced).map_err(|error| self.stop(error))?;

        unless_disk_full(draft.index.save(&self.disk, &segment.path))?;
        if let Some(entry) = self.state.lock().entry_of(&segment, summary.base_offset) {
            entry.index = IndexPlace::Disk(stamp);
        }
        Ok(true)
    }

    fn move_files(&self, draft: &Path, replaced: &[SegmentEntry]) -> Result<()> {
        let Some((first, merged)) = replaced.split_first() else { return Ok(()) };
        self.disk.fs.rename(draft, &first.segment.path).context("rename", draft)?;
        first.segment.close();
        self.disk.sync_dir(&self.dir)?;
        if !merged.is_empty() {
            merged.iter().try_for_each(|entry| entry.segment.remove_files(&self.disk))?;
            self.disk.sync_dir(&self.dir)?;
        }
        Ok(())
    }
}
