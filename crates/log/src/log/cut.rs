//! Works out what a log was before its last batches. A failover waits for this, so it reads what
//! is cut and a little before that, or from the start of a transaction that is open again.

use std::ops::Range;
use std::sync::Arc;

use super::Log;
use super::state::{IndexPlace, SegmentEntry};
use crate::batch::{Header, Marker};
use crate::error::Result;
use crate::producers::{Producers, Undone};
use crate::segment::{Index, Landmark, ScanError, Scanner};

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
        self.for_each_header(&entry, start, offset, |header, _| {
            if std::mem::take(&mut is_counted) {
                summary.end_with(header);
            } else {
                summary.extend(header, &mut index, interval_bytes);
            }
        })?;
        let (segment, index) = (entry.segment.cut_at(summary.size), IndexPlace::Memory(index));
        Ok(Cut { place, kept: SegmentEntry { segment, summary, index, ..entry } })
    }

    /// What the producers and transactions need in order to forget the batches from an offset on.
    pub(super) fn find_undone(&self, producers: &Producers, cut_offset: i64) -> Result<Undone> {
        let mut undone = Undone::at(cut_offset, self.disk.clock.wall_ms());
        let state = self.state.lock();
        let reopened_from = state.transactions.reopened_from(cut_offset);
        // Compaction skips the segments that wait for deletion, so their markers may be gone.
        let holds_start = state.segments_from(state.offsets.log_start).first();
        let first_offset = holds_start.map_or(0, |entry| entry.summary.base_offset);
        drop(state);
        let looked_back =
            producers.wrote_from(cut_offset).then_some(cut_offset - LOOK_BACK_OFFSETS);
        if let Some(from_offset) = reopened_from.into_iter().chain(looked_back).min() {
            let offsets = from_offset.max(first_offset)..i64::MAX;
            self.for_each_header_in(offsets, |it, marker| {
                undone.note(it, marker, self.disk.max_producers)
            })?;
        }
        Ok(undone)
    }

    /// Not thinned. In place of a damaged one it is empty, and scans start at the segment's start.
    fn stored_index(&self, entry: &SegmentEntry) -> Result<Arc<Index>> {
        Ok(match &entry.index {
            IndexPlace::Memory(index) => Arc::clone(index),
            IndexPlace::Disk(stamp) => {
                Arc::new(Index::load(&self.disk, &entry.segment.path, *stamp)?.unwrap_or_default())
            }
        })
    }

    /// The cut will vouch for a segment's gaps and aborted transactions, so it must know them.
    fn whole_index(&self, entry: &SegmentEntry) -> Result<Arc<Index>> {
        let index = self.stored_index(entry)?;
        let lacks_aborted = index.first_aborted_offset() != entry.first_aborted_offset();
        match entry.index {
            IndexPlace::Disk(stamp) if entry.summary.has_gaps() || lacks_aborted => {
                self.index_anew(&entry.segment, &entry.summary, stamp)
            }
            _ => Ok(index),
        }
    }

    /// Visits the batches that end in a range, as far as the log has them. It rebuilds no index.
    pub(super) fn for_each_header_in(
        &self,
        Range { start: mut next_offset, end }: Range<i64>,
        mut visit: impl FnMut(&Header, Option<Marker>),
    ) -> Result<()> {
        while next_offset < end {
            let entry = self.state.lock().segments_from(next_offset).first().cloned();
            let Some(entry) = entry else { break };
            let base_offset = entry.summary.base_offset;
            let start = match base_offset < next_offset {
                true => self.stored_index(&entry)?.before_offset(base_offset, next_offset),
                false => Landmark::starting_with(base_offset, 0),
            };
            let visited = self.for_each_header(&entry, start, end, |header, marker| {
                if header.last_offset() >= next_offset {
                    next_offset = header.last_offset() + 1;
                    visit(header, marker);
                }
            });
            if entry.segment.unless_retired(visited)?.is_some() {
                next_offset = entry.summary.next_offset;
            }
        }
        Ok(())
    }

    /// Visits the batches that end below an offset.
    fn for_each_header(
        &self,
        SegmentEntry { segment, summary, .. }: &SegmentEntry,
        start: Landmark,
        end_offset: i64,
        mut visit: impl FnMut(&Header, Option<Marker>),
    ) -> Result<()> {
        let file = segment.file(&self.disk)?;
        let mut scanner = Scanner::within(&*file, summary, start);
        let damage = |error: ScanError| self.stop_at(segment, error);
        while let Some((position, header)) = scanner.next_header().map_err(damage)?
            && header.last_offset() < end_offset
        {
            visit(&header, scanner.marker(position, &header).map_err(damage)?);
        }
        Ok(())
    }
}
