use super::{Log, Offsets};
use crate::error::Result;

/// Which directory entries are known to be durable.
#[derive(Default)]
pub(super) struct Syncer {
    /// The base offset of the latest segment whose entry is. Then the folder's own entry is too.
    pub(super) linked_segment: Option<i64>,
}

impl Log {
    /// Makes everything appended so far durable. Appends go on meanwhile, and callers that arrive
    /// during one fsync share the next. A failed fsync takes the data folder offline.
    pub fn sync(&self) -> Result<Offsets> {
        let wanted = self.live_state()?.offsets.log_end;
        let mut syncer = self.syncer.lock();
        let offsets = self.live_state()?.offsets;
        if offsets.synced >= wanted {
            return Ok(offsets);
        }
        self.sync_to_end(&mut syncer)
    }

    pub(super) fn sync_to_end(&self, syncer: &mut Syncer) -> Result<Offsets> {
        let state = self.state.lock();
        let log_end = state.offsets.log_end;
        let active = state.segments.last().map(|entry| entry.summary.base_offset);
        let unsynced = state.segments_from(state.offsets.synced).iter();
        let unsynced: Vec<_> = unsynced.map(|entry| entry.segment.clone()).collect();
        drop(state);

        for segment in unsynced {
            self.disk.sync(&*segment.file(&self.disk)?, &segment.path)?;
        }
        if syncer.linked_segment != active {
            self.disk.sync_dir(&self.dir)?;
            if syncer.linked_segment.is_none() {
                self.disk.sync_dir(&self.disk.root)?;
            }
            syncer.linked_segment = active;
        }
        let mut state = self.state.lock();
        state.offsets.synced = log_end;
        Ok(state.offsets)
    }
}
