//! What a pass knows of transactions. All of those that it meets have ended, since it stays below
//! the last stable offset, but their markers may lie beyond its last segment.

use std::collections::HashSet;

use crate::batch::Header;
use crate::error::Result;
use crate::log::Log;
use crate::segment::{Aborted, Summary};

/// The aborted transactions that reach into one segment. Most logs have none, and never look.
pub(super) struct Aborts<'a> {
    log: &'a Log,
    segment: &'a Summary,
    /// By producer, then by offset.
    sorted: Option<Vec<Aborted>>,
}

impl<'a> Aborts<'a> {
    pub(super) fn of(log: &'a Log, segment: &'a Summary) -> Self {
        Self { log, segment, sorted: None }
    }

    /// The aborted transaction that a batch is part of, or that it ends.
    pub(super) fn find(&mut self, header: &Header) -> Result<Option<Aborted>> {
        let Some(producer_id) = transactional_producer(header) else { return Ok(None) };
        let place = |aborted: &Aborted| (aborted.producer_id, aborted.last_offset);
        let sorted = match &mut self.sorted {
            Some(sorted) => sorted,
            unread @ None => {
                let Summary { base_offset, next_offset, .. } = *self.segment;
                let mut aborted = self.log.aborted_in(base_offset..next_offset)?;
                aborted.sort_unstable_by_key(place);
                unread.insert(aborted)
            }
        };
        let offset = header.base_offset();
        let next = sorted.get(sorted.partition_point(|it| place(it) < (producer_id, offset)));
        Ok(next.copied().filter(|it| it.producer_id == producer_id && it.first_offset <= offset))
    }
}

/// The producers whose next marker is still needed.
#[derive(Default, Clone)]
pub(super) struct Unended {
    /// A pass has kept a transactional batch of theirs since their last marker.
    with_batches: HashSet<i64>,
    /// The pass has met a marker of theirs, in a log whose start has moved.
    with_marker: HashSet<i64>,
}

impl Unended {
    pub(super) fn note_kept(&mut self, header: &Header) {
        self.with_batches.extend(transactional_producer(header));
    }

    /// Returns whether any batch of the marker's transaction may be left. Those of a producer's
    /// first may lie below the log start, where a replica with an earlier start still has them.
    pub(super) fn note_marker(&mut self, header: &Header, log_start: i64) -> bool {
        let Some(producer_id) = transactional_producer(header) else { return false };
        let is_first =
            (1..=header.base_offset()).contains(&log_start) && self.with_marker.insert(producer_id);
        self.with_batches.remove(&producer_id) || is_first
    }
}

fn transactional_producer(header: &Header) -> Option<i64> {
    header.producer_id().filter(|_| header.is_transactional())
}
