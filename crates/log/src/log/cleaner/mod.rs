//! Compaction: keeps the last committed record of each key.

mod draft;
mod key_map;
mod pass;
mod plan;
mod rules;
mod swap;
mod tombstones;
mod transactions;

use std::sync::atomic::AtomicBool;

pub(crate) use swap::Swap;
pub(super) use tombstones::Tombstones;

use super::{Log, Offsets};
use crate::error::Result;
use key_map::KeyMap;
use pass::{Halt, Pass};
use plan::Cleanable;
use rules::Rules;
use tombstones::Sweep;

#[derive(Debug, Clone, Copy)]
pub struct CompactOptions {
    /// The memory for the keys of dirty records: 30 bytes for each, and the key itself.
    pub map_bytes: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Compacted {
    pub offsets: Offsets,
    /// The size of the segments that the pass set out to clean.
    pub bytes_before: u64,
    /// The size of the segments that now hold those offsets.
    pub bytes_after: u64,
}

impl Log {
    /// The dirty share of what can be compacted, from 0 to 1, if a pass is due. Does not block.
    pub fn compaction_priority(&self) -> Option<f64> {
        let now_ms = self.disk.clock.wall_ms();
        self.live_state().ok()?.compaction_priority(now_ms)
    }

    /// Runs one pass, due or not, while appends and reads go on. If the dirty keys outgrow the map,
    /// it cleans as far as they fit. At `stop` or a truncation it returns what it has achieved,
    /// after the present batch; if the log is closed or deleted meanwhile, it fails with `Closed`.
    pub fn compact(&self, options: CompactOptions, stop: &AtomicBool) -> Result<Compacted> {
        let _cleaner = self.cleaner.lock();
        let now_ms = self.disk.clock.wall_ms();
        self.roll_if(now_ms, |state| state.is_active_overdue(now_ms))?;

        let state = self.live_state()?;
        let Cleanable { clean, dirty } = state.cleanable(now_ms);
        let (mut segments, first_dirty) = ([clean, dirty].concat(), clean.len());
        let (config, log_start) = (state.config, state.offsets.log_start);
        let (dirty_offset, tombstone_limit) = (state.cleaned_offset(), state.tombstone_limit());
        let is_ahead_of_replicas = state.is_ahead_of_replicas();
        let pass = Pass { log: self, stop, epochs: state.epochs.clone() };
        drop(state);

        let mut run = || {
            let Some(last) = segments.last().map(|entry| entry.summary) else { return Ok(()) };
            let mut latest_offsets = KeyMap::new(options.map_bytes);
            let map_end = pass
                .map_keys(&segments[first_dirty..], dirty_offset, &mut latest_offsets)?
                .unwrap_or(last.next_offset);
            segments.retain(|entry| entry.summary.base_offset < map_end);
            let stored_offsets = self.stored_offsets(now_ms);
            let rules = Rules {
                config,
                now_ms,
                log_start,
                dirty_offset,
                tombstone_limit,
                latest_offsets,
                map_end,
                stored_offsets,
                has_removed: false.into(),
                is_ahead_of_replicas,
                has_held_marker: false.into(),
            };
            pass.clean(&segments, &rules)?;
            self.note_clean(map_end);
            self.state.lock().tombstones.note_sweep(Sweep {
                offset: tombstone_limit.min(map_end),
                at_ms: now_ms,
                has_held_marker: rules.has_held_marker.get(),
            });
            Ok(())
        };
        if let Err(Halt::Failed(error)) = run() {
            return Err(error);
        }

        let end_offset = segments.last().map_or(0, |entry| entry.summary.next_offset);
        let state = self.live_state()?;
        let now = state.segments_from(log_start);
        let now = &now[..now.partition_point(|entry| entry.summary.next_offset <= end_offset)];
        let (bytes_before, bytes_after) = (super::size_of_all(&segments), super::size_of_all(now));
        Ok(Compacted { offsets: state.offsets, bytes_before, bytes_after })
    }

    fn stored_offsets(&self, now_ms: i64) -> Vec<i64> {
        let expired_until_ms = self.expired_until_ms(now_ms);
        let mut offsets = self.appender.lock().producers.stored_offsets(expired_until_ms);
        offsets.sort_unstable();
        offsets
    }

    /// The next checkpoint saves it. If a crash comes first, a pass maps those records again.
    fn note_clean(&self, offset: i64) {
        let mut maintainer = self.maintainer.lock();
        let mut state = self.state.lock();
        if offset > state.clean_offset {
            (state.clean_offset, maintainer.checkpointed) = (offset, None);
        }
    }
}
