//! Gets at a segment's index: in memory, in the cache, on disk, or by scanning the segment.

use std::sync::Arc;

use super::Log;
use super::state::{IndexPlace, SegmentEntry};
use crate::error::{Result, unless_disk_full};
use crate::segment::{Index, IndexStamp, Scanner, Segment, Summary};

impl Log {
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
            // The log has dropped the segment. An empty index leads to a scan from its start.
            None => return Ok(consult(&Index::default())),
        };
        Ok(consult(&*self.load_index(segment, summary, stamp)?))
    }

    fn load_index(
        &self,
        segment: &Arc<Segment>,
        summary: &Summary,
        stamp: IndexStamp,
    ) -> Result<Arc<Index>> {
        let _loading = segment.loading_index.lock();
        if let Some(index) = segment.cached_index.get() {
            return Ok(index);
        }
        let index = match Index::load(&self.disk, &segment.path, stamp)? {
            Some(index) => index.thinned(),
            None => self.rebuild_index(segment, summary, stamp)?.thinned(),
        };
        let weight = index.memory_bytes();
        Ok(self.disk.indexes.fill(&segment.cached_index, Arc::new(index), weight))
    }

    fn rebuild_index(
        &self,
        segment: &Arc<Segment>,
        summary: &Summary,
        old_stamp: IndexStamp,
    ) -> Result<Arc<Index>> {
        let interval_bytes = self.state.lock().config.index_interval_bytes;
        let index = Scanner::rebuild_index(&*segment.file(&self.disk)?, summary, interval_bytes)
            .map_err(|error| self.stop_at(segment, error))?;
        let stamp = index.stamp();
        let mut maintainer = self.maintainer.lock();
        if let Some(entry) = self.live_state()?.entry_of(segment, summary.base_offset) {
            entry.index = IndexPlace::Disk(stamp);
        }
        if stamp != old_stamp {
            maintainer.checkpointed = None;
        }
        unless_disk_full(index.save(&self.disk, &segment.path))?;
        Ok(index)
    }
}
