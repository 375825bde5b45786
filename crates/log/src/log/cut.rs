//! Works out what a log was before its last batches. A failover waits for this, so it reads what
//! is cut and a little before that, never the whole log.

use std::sync::Arc;

use super::Log;
use super::state::{IndexPlace, SegmentEntry};
use crate::batch::Header;
use crate::error::Result;
use crate::producers::{Producers, Undone};
use crate::segment::{Index, Landmark, ScanError, Scanner, Summary};

/// How far before a cut the producers' earlier batches are looked for.
const LOOK_BACK_OFFSETS: i64 = 10_000;

pub(super) struct Cut {
    /// Of the segment that holds the first batch to go.
    pub(super) place: usize,
    /// What is left of that segment, which may be nothing.
    pub(super) kept: SegmentEntry,
}

impl Cut {
    pub(super) fn offset(&self) -> i64 {
        self.kept.summary.next_offset
    }
}

impl Log {
    /// The cut before the first batch that ends at or after an offset within the log.
    pub(super) fn find_cut(&self, offset: i64) -> Result<Cut> {
        let state = self.state.lock();
        let place = state.segments.len() - state.segments_from(offset).len();
        let (entry, interval_bytes) =
            (state.segments[place].clone(), state.config.index_interval_bytes);
        drop(state);

        let (mut summary, index) = entry.summary.rewound(&*self.whole_index(&entry)?, offset);
        let mut index = Arc::new(index);
        let start = index.before_offset(summary.base_offset, offset);
        let mut is_counted = summary.size > 0;
        self.for_each_header(&entry, start, offset, |header| {
            if std::mem::take(&mut is_counted) {
                summary.end_with(header);
            } else {
                summary.extend(header, &mut index, interval_bytes);
            }
        })?;
        let (segment, index) = (entry.segment.cut_at(summary.size), IndexPlace::Memory(index));
        Ok(Cut { place, kept: SegmentEntry { segment, summary, index, ..entry } })
    }

    /// What the producers need in order to forget their batches from an offset on.
    pub(super) fn find_undone(&self, producers: &Producers, cut_offset: i64) -> Result<Undone> {
        let mut undone = Undone::at(cut_offset);
        if !producers.wrote_from(cut_offset) {
            return Ok(undone);
        }
        let from_offset = cut_offset - LOOK_BACK_OFFSETS;
        let entries = self.state.lock().segments_from(from_offset).to_vec();
        for entry in &entries {
            let Summary { base_offset, .. } = entry.summary;
            let start = match base_offset < from_offset {
                true => self.whole_index(entry)?.before_offset(base_offset, from_offset),
                false => Landmark::starting_with(base_offset, 0),
            };
            self.for_each_header(entry, start, i64::MAX, |header| undone.note(header))?;
        }
        Ok(undone)
    }

    /// Not thinned. In place of a damaged one it is empty, and scans start at the segment's start.
    fn whole_index(&self, entry: &SegmentEntry) -> Result<Arc<Index>> {
        Ok(match &entry.index {
            IndexPlace::Memory(index) => Arc::clone(index),
            // The cut will vouch for the gaps that it finds, so they must be the known ones.
            IndexPlace::Disk(_) if entry.summary.has_gaps() => {
                self.index_anew(&entry.segment, &entry.summary)?
            }
            IndexPlace::Disk(stamp) => {
                Arc::new(Index::load(&self.disk, &entry.segment.path, *stamp)?.unwrap_or_default())
            }
        })
    }

    /// Visits the batches that end below an offset.
    fn for_each_header(
        &self,
        SegmentEntry { segment, summary, .. }: &SegmentEntry,
        start: Landmark,
        end_offset: i64,
        mut visit: impl FnMut(&Header),
    ) -> Result<()> {
        let file = segment.file(&self.disk)?;
        let mut scanner = Scanner::within(&*file, summary, start);
        let damage = |error: ScanError| self.stop_at(segment, error);
        while let Some((_, header)) = scanner.next_header().map_err(damage)?
            && header.last_offset() < end_offset
        {
            visit(&header);
        }
        Ok(())
    }
}
