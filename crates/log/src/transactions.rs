//! The transactions that hold a partition's last stable offset back: those that are open, and
//! those whose markers the high watermark has not passed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use crate::batch::{Header, Marker, ProducerEpoch};
use crate::segment::Aborted;

/// Half of the producers that a partition remembers by default, so that there are others to forget.
pub(crate) const MAX_OPEN_TRANSACTIONS: usize = 50_000;
/// Beyond it, neighbours count as one, and the last stable offset moves in longer steps.
const MAX_ENDED: usize = 4096;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub(crate) struct Transactions {
    /// By producer id.
    open: BTreeMap<i64, Open>,
    first_offsets: BTreeSet<i64>,
    /// Both offsets ascend: one that lies within another holds nothing back, and is left out.
    ended: VecDeque<Ended>,
    /// `ended` has forgotten the transactions whose markers lie below it.
    settled_offset: i64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Open {
    epoch: i16,
    first_offset: i64,
    /// By the broker's clock.
    since_ms: i64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Ended {
    first_offset: i64,
    marker_offset: i64,
}

impl Transactions {
    /// Notes a batch that is in the log, and returns the transaction that it aborts.
    pub(crate) fn record(
        &mut self,
        header: &Header,
        marker: Option<Marker>,
        now_ms: i64,
    ) -> Option<Aborted> {
        let producer_id = header.producer_id().filter(|_| header.is_transactional())?;
        let (offset, epoch) = (header.base_offset(), header.producer_epoch());
        if !header.is_control() {
            if header.awaits_marker() {
                self.begin(producer_id, Open { epoch, first_offset: offset, since_ms: now_ms });
            }
            return None;
        }
        let Open { first_offset, .. } = self.open.remove(&producer_id)?;
        self.first_offsets.remove(&first_offset);
        self.push_ended(Ended { first_offset, marker_offset: offset });
        let last_stable = self.first_offsets.first().copied().unwrap_or(offset + 1);
        let aborted = Aborted { producer_id, first_offset, last_offset: offset, last_stable };
        marker.is_some_and(|marker| !marker.is_commit).then_some(aborted)
    }

    /// A transaction that is open already only takes the epoch.
    fn begin(&mut self, producer_id: i64, open: Open) {
        let known = self.open.entry(producer_id).or_insert_with(|| {
            self.first_offsets.insert(open.first_offset);
            open
        });
        known.epoch = open.epoch;
    }

    fn push_ended(&mut self, ended: Ended) {
        while self.ended.pop_back_if(|last| last.first_offset >= ended.first_offset).is_some() {}
        self.ended.push_back(ended);
        if self.ended.len() > MAX_ENDED {
            let join = |pair: &[Ended]| Ended {
                first_offset: pair[0].first_offset,
                marker_offset: pair[pair.len() - 1].marker_offset,
            };
            self.ended = self.ended.make_contiguous().chunks(2).map(join).collect();
        }
    }

    /// Forgets what a high watermark has passed, and returns where the first of the rest begins.
    pub(crate) fn settle(&mut self, high_watermark: i64) -> Option<i64> {
        while let Some(ended) = self.ended.pop_front_if(|it| it.marker_offset < high_watermark) {
            self.settled_offset = self.settled_offset.max(ended.marker_offset + 1);
        }
        let ended = self.ended.front().map(|ended| ended.first_offset);
        ended.into_iter().chain(self.first_offsets.first().copied()).min()
    }

    pub(crate) fn is_open(&self, ProducerEpoch { id, epoch }: ProducerEpoch) -> bool {
        self.open.get(&id).is_some_and(|open| open.epoch == epoch)
    }

    /// Of the producer's open transaction, in whatever epoch.
    pub(crate) fn first_offset_of(&self, producer_id: i64) -> Option<i64> {
        self.open.get(&producer_id).map(|open| open.first_offset)
    }

    pub(crate) fn open_count(&self) -> usize {
        self.open.len()
    }

    pub(crate) fn oldest_since_ms(&self) -> Option<i64> {
        self.open.values().map(|open| open.since_ms).min()
    }

    /// From where a scan finds every transaction whose marker a cut would take, if there are any.
    pub(crate) fn reopened_from(&self, cut_offset: i64) -> Option<i64> {
        if cut_offset < self.settled_offset {
            return Some(0);
        }
        self.ended.iter().find(|it| it.marker_offset >= cut_offset).map(|it| it.first_offset)
    }

    /// Goes back to before a cut. `earlier` has recorded the batches from `reopened_from` to it.
    pub(crate) fn undo(&mut self, cut_offset: i64, earlier: Self) {
        self.open.retain(|_, open| open.first_offset < cut_offset);
        self.first_offsets.retain(|offset| *offset < cut_offset);
        self.ended.retain(|ended| ended.marker_offset < cut_offset);
        self.settled_offset = self.settled_offset.min(cut_offset);
        for (producer_id, open) in earlier.open {
            self.begin(producer_id, open);
        }
        // These were left out while they lay within one that is now open again.
        let known_offset = self.ended.back().map_or(self.settled_offset, |it| it.marker_offset + 1);
        for ended in earlier.ended.into_iter().filter(|it| it.marker_offset >= known_offset) {
            self.push_ended(ended);
        }
    }
}
