//! What a partition remembers of its idempotent producers (KIP-98).

mod budget;
mod check;
mod undo;

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

pub use budget::EvictedProducers;
pub(crate) use budget::{Budget, Share};
pub use check::Verified;
pub(crate) use check::{Author, continues};
pub(crate) use undo::Undone;

use crate::batch::{Header, Marker};

/// Clients keep at most five batches in flight for each partition.
const BATCHES_KEPT: usize = 5;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub(crate) struct Producers {
    by_id: BTreeMap<i64, Producer>,
    /// Until a producer has been forgotten, an unknown one is new, and must start at sequence 0.
    /// Otherwise a first batch that the second has overtaken would be lost.
    forgot_any: bool,
    /// The offset of the last marker of any producer that has been forgotten.
    forgotten_marker_offset: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Producer {
    epoch: i16,
    /// By the broker's clock, since a client may stamp its records with any time.
    last_write_ms: i64,
    /// `None` while only markers of it are known.
    next_sequence: Option<i32>,
    /// Empty if a truncation has taken them all, or a marker has begun a new epoch.
    batches: VecDeque<StoredBatch>,
    last_marker: Option<StoredMarker>,
    is_in_transaction: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct StoredMarker {
    offset: i64,
    timestamp_ms: i64,
    coordinator_epoch: i32,
}

const NO_COORDINATOR_EPOCH: i32 = -1;

impl Producer {
    fn is_live(&self, expired_until_ms: i64) -> bool {
        self.is_in_transaction || self.last_write_ms > expired_until_ms
    }

    fn coordinator_epoch(&self) -> i32 {
        self.last_marker.map_or(NO_COORDINATOR_EPOCH, |marker| marker.coordinator_epoch)
    }

    /// The offset and the timestamp of its last batch or marker.
    fn last_write(&self) -> Option<(i64, i64)> {
        let batch = self.batches.back().map(|last| (last.base_offset, last.max_timestamp_ms));
        batch.max(self.last_marker.map(|last| (last.offset, last.timestamp_ms)))
    }

    fn record_batch(&mut self, header: &Header) {
        let is_next = self.next_sequence == Some(header.base_sequence());
        if self.epoch != header.producer_epoch() || !is_next {
            self.batches.clear();
        } else if self.batches.len() >= BATCHES_KEPT {
            self.batches.pop_front();
        }
        self.next_sequence = Some(sequence_after(header));
        self.is_in_transaction |= header.awaits_marker();
        self.batches.push_back(StoredBatch {
            base_sequence: header.base_sequence(),
            base_offset: header.base_offset(),
            last_offset_delta: header.last_offset_delta(),
            max_timestamp_ms: header.max_timestamp_ms(),
        });
    }

    fn record_marker(&mut self, header: &Header, marker: Option<Marker>) {
        if self.epoch != header.producer_epoch() {
            self.batches.clear();
            self.next_sequence = Some(0);
        }
        self.is_in_transaction = false;
        self.last_marker = Some(StoredMarker {
            offset: header.base_offset(),
            timestamp_ms: header.max_timestamp_ms(),
            coordinator_epoch: marker.map_or(self.coordinator_epoch(), |it| it.coordinator_epoch),
        });
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct StoredBatch {
    base_sequence: i32,
    pub(crate) base_offset: i64,
    pub(crate) last_offset_delta: i32,
    pub(crate) max_timestamp_ms: i64,
}

impl StoredBatch {
    fn last_sequence(&self) -> i32 {
        self.base_sequence.wrapping_add(self.last_offset_delta) & i32::MAX
    }
}

/// A producer as DescribeProducers shows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ProducerState {
    pub producer_id: i64,
    pub epoch: i16,
    /// -1 if it has written no records in this epoch.
    pub last_sequence: i32,
    /// The largest timestamp of its last batch or marker.
    pub last_timestamp_ms: i64,
    /// Of its last marker, or -1.
    pub coordinator_epoch: i32,
    /// The first offset of its open transaction.
    pub transaction_offset: Option<i64>,
}

/// Sequences wrap from 2^31 - 1 to 0.
fn sequence_after(header: &Header) -> i32 {
    header.base_sequence().wrapping_add(header.last_offset_delta()).wrapping_add(1) & i32::MAX
}

impl Producers {
    /// The state of a log whose first records are gone, and their producers with them.
    pub(crate) fn forgotten() -> Self {
        Self { forgot_any: true, ..Self::default() }
    }

    /// Notes a batch that is in the log, whether it was just appended or found by recovery.
    /// Returns how many producers it has forgotten to keep the limit.
    pub(crate) fn record(
        &mut self,
        header: &Header,
        marker: Option<Marker>,
        now_ms: i64,
        max_producers: usize,
    ) -> usize {
        let Some(producer_id) = header.producer_id() else { return 0 };
        let epoch = header.producer_epoch();
        let producer = self.by_id.entry(producer_id).or_insert_with(|| Producer {
            epoch,
            last_write_ms: now_ms,
            next_sequence: None,
            batches: VecDeque::with_capacity(BATCHES_KEPT),
            last_marker: None,
            is_in_transaction: false,
        });
        if header.is_control() {
            producer.record_marker(header, marker);
        } else {
            producer.record_batch(header);
        }
        (producer.epoch, producer.last_write_ms) = (epoch, now_ms);
        let known = self.len();
        if known > max_producers {
            self.forget_longest_silent(max_producers);
        }
        known - self.len()
    }

    /// Notes a gap in the offsets, which may have held the last batches of a producer.
    pub(crate) fn record_gap(&mut self) {
        self.forgot_any = true;
    }

    fn live(&self, expired_until_ms: i64) -> impl Iterator<Item = (&i64, &Producer)> {
        self.by_id.iter().filter(move |(_, producer)| producer.is_live(expired_until_ms))
    }

    /// Without their transactions' offsets.
    pub(crate) fn describe(&self, expired_until_ms: i64) -> Vec<ProducerState> {
        let describe = |(&producer_id, producer): (&i64, &Producer)| ProducerState {
            producer_id,
            epoch: producer.epoch,
            last_sequence: producer.batches.back().map_or(-1, StoredBatch::last_sequence),
            last_timestamp_ms: producer.last_write().map_or(-1, |(_, timestamp_ms)| timestamp_ms),
            coordinator_epoch: producer.coordinator_epoch(),
            transaction_offset: None,
        };
        let is_shown = |(_, it): &(_, &Producer)| it.is_in_transaction || it.last_write().is_some();
        self.live(expired_until_ms).filter(is_shown).map(describe).collect()
    }

    /// The base offsets of the batches that `check` may still find again, and of the markers that
    /// tell their producers' epochs.
    pub(crate) fn stored_offsets(&self, expired_until_ms: i64) -> Vec<i64> {
        let offsets = self.live(expired_until_ms).flat_map(|(_, producer)| {
            let batches = producer.batches.iter().map(|batch| batch.base_offset);
            batches.chain(producer.last_marker.map(|marker| marker.offset))
        });
        offsets.collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    /// Whether one more producer would make `record` go through all of them.
    pub(crate) fn is_full(&self, max_producers: usize) -> bool {
        self.room(max_producers) == 0
    }

    pub(crate) fn room(&self, max_producers: usize) -> usize {
        max_producers.saturating_sub(self.by_id.len())
    }

    pub(crate) fn expire(&mut self, expired_until_ms: i64) {
        self.keep(|producer| producer.is_live(expired_until_ms));
    }

    /// Makes room for a tenth of the limit. A producer with an open transaction is never forgotten.
    fn forget_longest_silent(&mut self, max_producers: usize) {
        let last_offset = |producer: &Producer| match producer.is_in_transaction {
            true => Some(i64::MAX),
            false => producer.last_write().map(|(offset, _)| offset),
        };
        let mut offsets: Vec<_> = self.by_id.values().map(last_offset).collect();
        let surplus = offsets.len() - 1 - max_producers;
        let oldest_kept = *offsets.select_nth_unstable(surplus + max_producers / 10).1;
        self.keep(|producer| last_offset(producer) >= oldest_kept);
    }

    fn keep(&mut self, is_kept: impl Fn(&Producer) -> bool) {
        for (_, forgotten) in self.by_id.extract_if(.., |_, producer| !is_kept(producer)) {
            let marker_offset = forgotten.last_marker.map(|marker| marker.offset);
            self.forgotten_marker_offset = self.forgotten_marker_offset.max(marker_offset);
            self.forgot_any = true;
        }
    }
}
