//! What a partition remembers of its idempotent producers (KIP-98).

mod undo;

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

pub(crate) use undo::Undone;

use crate::batch::Header;
use crate::error::{LogError, Result};

/// Clients keep at most five batches in flight for each partition.
const BATCHES_KEPT: usize = 5;

/// About 25 MiB. Beyond it, the tenth that has been silent for longest is forgotten.
const MAX_PRODUCERS: usize = 100_000;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub(crate) struct Producers {
    by_id: BTreeMap<i64, Producer>,
    /// Until a producer has been forgotten, an unknown one is new, and must start at sequence 0.
    /// Otherwise a first batch that the second has overtaken would be lost.
    forgot_any: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Producer {
    epoch: i16,
    /// By the broker's clock, since a client may stamp its records with any time.
    last_write_ms: i64,
    next_sequence: i32,
    /// Empty if a truncation has taken them all.
    batches: VecDeque<StoredBatch>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct StoredBatch {
    base_sequence: i32,
    pub(crate) base_offset: i64,
    pub(crate) last_offset_delta: i32,
    pub(crate) max_timestamp_ms: i64,
}

/// A producer as DescribeProducers shows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ProducerState {
    pub producer_id: i64,
    pub epoch: i16,
    pub last_sequence: i32,
    /// The largest timestamp of its last batch.
    pub last_timestamp_ms: i64,
}

/// Sequences wrap from 2^31 - 1 to 0.
fn sequence_after(header: &Header) -> i32 {
    header.base_sequence().wrapping_add(header.last_offset_delta()).wrapping_add(1) & i32::MAX
}

/// Whether a batch is the one that its producer must send after `earlier`.
pub(crate) fn continues(earlier: &Header, header: &Header) -> bool {
    header.producer_epoch() == earlier.producer_epoch()
        && header.base_sequence() == sequence_after(earlier)
}

impl Producers {
    /// The state of a log whose first records are gone, and their producers with them.
    pub(crate) fn forgotten() -> Self {
        Self { by_id: BTreeMap::new(), forgot_any: true }
    }

    /// Decides whether a batch may be appended. For a retry, it returns the stored original.
    pub(crate) fn check(
        &self,
        header: &Header,
        expired_until_ms: i64,
    ) -> Result<Option<StoredBatch>> {
        let Some(producer_id) = header.producer_id() else { return Ok(None) };
        let (epoch, sequence) = (header.producer_epoch(), header.base_sequence());
        let expected = match self.by_id.get(&producer_id) {
            None if epoch < -1 => {
                return Err(LogError::StaleProducerEpoch { producer_id, epoch, current: -1 });
            }
            None if self.forgot_any => sequence,
            None => 0,
            Some(producer) if producer.last_write_ms <= expired_until_ms => sequence,
            Some(producer) if epoch < producer.epoch => {
                let current = producer.epoch;
                return Err(LogError::StaleProducerEpoch { producer_id, epoch, current });
            }
            Some(producer) if epoch > producer.epoch => 0,
            Some(producer) => {
                let original = producer.batches.iter().find(|stored| {
                    stored.base_sequence == sequence
                        && stored.last_offset_delta == header.last_offset_delta()
                });
                if original.is_some() {
                    return Ok(original.copied());
                }
                producer.next_sequence
            }
        };
        if sequence != expected {
            return Err(LogError::OutOfOrderSequence { producer_id, sequence, expected });
        }
        Ok(None)
    }

    /// Notes a batch that is in the log, whether it was just appended or found by recovery.
    pub(crate) fn record(&mut self, header: &Header, now_ms: i64) {
        let Some(producer_id) = header.producer_id() else { return };
        let epoch = header.producer_epoch();
        let producer = self.by_id.entry(producer_id).or_insert_with(|| Producer {
            epoch,
            last_write_ms: now_ms,
            next_sequence: 0,
            batches: VecDeque::with_capacity(BATCHES_KEPT),
        });
        if producer.epoch != epoch || producer.next_sequence != header.base_sequence() {
            producer.batches.clear();
        } else if producer.batches.len() >= BATCHES_KEPT {
            producer.batches.pop_front();
        }
        producer.epoch = epoch;
        producer.last_write_ms = now_ms;
        producer.next_sequence = sequence_after(header);
        producer.batches.push_back(StoredBatch {
            base_sequence: header.base_sequence(),
            base_offset: header.base_offset(),
            last_offset_delta: header.last_offset_delta(),
            max_timestamp_ms: header.max_timestamp_ms(),
        });
        if self.by_id.len() > MAX_PRODUCERS {
            self.forget_longest_silent();
        }
    }

    /// Notes a gap in the offsets, which may have held the last batches of a producer.
    pub(crate) fn record_gap(&mut self) {
        self.forgot_any = true;
    }

    fn live(&self, expired_until_ms: i64) -> impl Iterator<Item = (&i64, &Producer)> {
        self.by_id.iter().filter(move |(_, producer)| producer.last_write_ms > expired_until_ms)
    }

    pub(crate) fn describe(&self, expired_until_ms: i64) -> Vec<ProducerState> {
        let describe = |(&producer_id, producer): (&i64, &Producer)| ProducerState {
            producer_id,
            epoch: producer.epoch,
            last_sequence: producer.next_sequence.wrapping_sub(1) & i32::MAX,
            last_timestamp_ms: producer.batches.back().map_or(-1, |last| last.max_timestamp_ms),
        };
        self.live(expired_until_ms).filter(|(_, it)| !it.batches.is_empty()).map(describe).collect()
    }

    /// The base offsets of the batches that `check` may still find again.
    pub(crate) fn stored_offsets(&self, expired_until_ms: i64) -> Vec<i64> {
        let batches = self.live(expired_until_ms).flat_map(|(_, producer)| &producer.batches);
        batches.map(|batch| batch.base_offset).collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    /// Whether one more producer would make `record` go through all of them.
    pub(crate) fn is_full(&self) -> bool {
        self.room() == 0
    }

    pub(crate) fn room(&self) -> usize {
        MAX_PRODUCERS.saturating_sub(self.by_id.len())
    }

    pub(crate) fn expire(&mut self, expired_until_ms: i64) {
        self.keep(|producer| producer.last_write_ms > expired_until_ms);
    }

    fn forget_longest_silent(&mut self) {
        let last_offset = |producer: &Producer| producer.batches.back().map(|b| b.base_offset);
        let mut offsets: Vec<_> = self.by_id.values().map(last_offset).collect();
        let oldest_kept = *offsets.select_nth_unstable(MAX_PRODUCERS / 10).1;
        self.keep(|producer| last_offset(producer) >= oldest_kept);
    }

    fn keep(&mut self, is_kept: impl Fn(&Producer) -> bool) {
        let before = self.by_id.len();
        self.by_id.retain(|_, producer| is_kept(producer));
        self.forgot_any |= self.by_id.len() < before;
    }
}
