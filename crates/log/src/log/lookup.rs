//! Gets at a segment's index: in memory, in the cache, on disk, or by scanning the segment.

use std::sync::Arc;

use super::Log;
use super::state::{IndexPlace, SegmentEntry};
use crate::error::{LogError, Result, unless_disk_full};
use crate::segment::{Index, IndexStamp, Landmark, ScanError, Scanner, Segment, Summary};

impl Log {
    /// Scans a segment from where its index says. Returns `None` if the log has dropped the segment
    /// meanwhile. Damage stops the partition.
    pub(super) fn scan<T>(
        &self,
        segment: &Arc<Segment>,
        summary: &Summary,
        start: impl FnOnce(&Index) -> Landmark,
        work: impl FnOnce(Scanner<'_>) -> Result<T, ScanError>,
    ) -> Result<Option<T>> {
        segment.unless_retired(self.look_up(segment, summary, start).and_then(|start| {
            let file = segment.file(&self.disk)?;
            work(Scanner::within(&*file, summary, start)).map_err(|it| self.stop_at(segment, it))
        }))
    }

    /// Consults a segment's index, wherever that is. `consult` may run under the state lock.
    pub(super) fn look_up<T>(
        &self,
        segment: &Arc<Segment>,
        summary: &Summary,
        consult: impl FnOnce(&Index) -> T,
    ) -> Result<T> {
        if let Some(index) = segment.cached_index.get() {
            return Ok(consult(&index));
        }
        let stamp = match self.state.lock().entry_of(segment, summary.base_offset) {
            Some(SegmentEntry { index: IndexPlace::Memory(index), .. }) => {
                return Ok(consult(index));
            }
            Some(SegmentEntry { index: IndexPlace::Disk(stamp), .. }) => *stamp,
            None => return Err(LogError::Closed),
        };
        Ok(consult(&*self.load_index(segment, summary, stamp)?))
    }

    fn load_index(
        &self,
        segment: &Arc<Segment>,
        summary: &Summary,
        stamp: IndexStamp,
    ) -> Result<Arc<Index>> {
        let mut are_gaps_checked = segment.loading_index.lock();
        if let Some(index) = segment.cached_index.get() {
            return Ok(index);
        }
        let index = match Index::load(&self.disk, &segment.path, stamp)? {
            Some(index) if *are_gaps_checked || !summary.has_gaps() => index.thinned(),
            // Only a scan of the whole segment tells a gap from a damaged base offset.
            Some(_) => self.index_anew(segment, summary, stamp)?.thinned(),
            None => self.rebuild_index(segment, summary, stamp)?.thinned(),
        };
        *are_gaps_checked = true;
        let weight = index.memory_bytes();
        Ok(self.disk.indexes.fill(&segment.cached_index, Arc::new(index), weight))
    }

    pub(super) fn index_anew(
        &self,
        segment: &Segment,
        summary: &Summary,
        stamp: IndexStamp,
    ) -> Result<Arc<Index>> {
        let interval_bytes = self.state.lock().config.index_interval_bytes;
        let mut index =
            Scanner::rebuild_index(&*segment.file(&self.disk)?, summary, interval_bytes)
                .map_err(|error| self.stop_at(segment, error))?;
        if let Some(first_offset) = stamp.first_aborted_offset {
            self.index_aborted(summary, first_offset, Arc::make_mut(&mut index))?;
        }
        Ok(index)
    }

    fn rebuild_index(
        &self,
        segment: &Arc<Segment>,
        summary: &Summary,
        old_stamp: IndexStamp,
    ) -> Result<Arc<Index>> {
        let index = self.index_anew(segment, summary, old_stamp)?;
        let stamp = index.stamp();
        let mut maintainer = self.maintainer.lock();
        match self.live_state()?.entry_of(segment, summary.base_offset) {
            Some(entry) => entry.index = IndexPlace::Disk(stamp),
            // The path may be another segment's by now.
            None => return Ok(index),
        }
        if stamp != old_stamp {
            maintainer.checkpointed = None;
        }
        unless_disk_full(index.save(&self.disk, &segment.path))?;
        Ok(index)
    }
}
