use super::{Log, Offsets};
use crate::error::Result;
use crate::fs::OpenMode;
use crate::segment::{LOG_EXTENSION, Segment};

/// It warns the next start. It need not be durable: a reboot empties the page cache as well.
const SYNC_FAILED_FILE: &str = "sync-failed";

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
            self.sync_segment(&segment)?;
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

    pub(super) fn sync_segment(&self, segment: &Segment) -> Result<()> {
        let file = segment.file(&self.disk)?;
        self.disk.check_online()?;
        self.disk.sync(&*file, &segment.path).inspect_err(|_| {
            let _if_it_can = self.disk.open(&self.dir.join(SYNC_FAILED_FILE), OpenMode::Create);
        })
    }

    /// After a failed fsync Linux still serves the pages that it could not write, and never tries
    /// them again. Recovery must not vouch for those, so it has to read the disk itself.
    pub(super) fn settle_failed_sync(&self, names: &[String]) -> Result<()> {
        if !names.iter().any(|name| name == SYNC_FAILED_FILE) {
            return Ok(());
        }
        for name in names.iter().filter(|name| Segment::parse_name(name, LOG_EXTENSION).is_some()) {
            self.disk.open(&self.dir.join(name), OpenMode::Existing)?.forget_cached();
        }
        self.disk.remove(&self.dir.join(SYNC_FAILED_FILE)).map(drop)
    }
}
