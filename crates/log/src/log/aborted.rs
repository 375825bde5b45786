//! Finds the aborted transactions of a range of offsets. Each is in the index of the segment that
//! holds its marker, which may come long after the range.

use std::ops::Range;
use std::sync::Arc;

use super::Log;
use super::state::State;
use crate::error::Result;
use crate::segment::{Aborted, Index, Segment, Summary};
use crate::transactions::Transactions;

/// Segments as they were at one moment, each with its first aborted offset.
pub(super) type Aborting = Vec<(Arc<Segment>, Summary, i64)>;

impl State {
    /// The segments whose markers may abort records in a range.
    pub(super) fn aborting(&self, offsets: Range<i64>) -> Aborting {
        let aborting = self.segments_from(offsets.start).iter().filter_map(|entry| {
            let first_offset = entry.first_aborted_offset().filter(|it| *it < offsets.end)?;
            Some((Arc::clone(&entry.segment), entry.summary, first_offset))
        });
        aborting.collect()
    }
}

impl Log {
    /// The aborted transactions that begin before a range's end and end at or after its start, in
    /// the order of their markers. Below the last stable offset there will be no more.
    pub fn aborted_in(&self, offsets: Range<i64>) -> Result<Vec<Aborted>> {
        loop {
            let aborting = self.live_state()?.aborting(offsets.clone());
            if let Some(aborted) = self.collect_aborted(&aborting, &offsets)? {
                return Ok(aborted);
            }
        }
    }

    /// Returns `None` if the log has dropped one of the segments meanwhile.
    pub(super) fn collect_aborted(
        &self,
        aborting: &Aborting,
        offsets: &Range<i64>,
    ) -> Result<Option<Vec<Aborted>>> {
        let mut aborted = Vec::new();
        for (segment, summary, _) in aborting.iter().filter(|(.., first)| *first < offsets.end) {
            let collect = |index: &Index| index.collect_aborted(offsets, &mut aborted);
            let collected = self.look_up(segment, summary, collect);
            if segment.is_retired() {
                return Ok(None);
            }
            collected?;
        }
        Ok(Some(aborted))
    }

    /// Adds a segment's aborted transactions to its index, by a scan from where the first begins.
    pub(super) fn index_aborted(
        &self,
        summary: &Summary,
        first_offset: i64,
        index: &mut Index,
    ) -> Result<()> {
        let mut transactions = Transactions::default();
        self.for_each_header_in(first_offset..summary.next_offset, |header, marker| {
            let aborted = transactions.record(header, marker, 0);
            if let Some(aborted) = aborted.filter(|it| it.last_offset >= summary.base_offset) {
                index.add_aborted(aborted);
            }
        })
    }
}
