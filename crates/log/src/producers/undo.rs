//! Takes the producers back to before a truncation.
//!
//! A client can resend only the last five batches that it has sent, and those of them that the log
//! keeps are remembered already. The first batch that is cut tells which sequence is due. So
//! nothing depends on how many earlier batches are found to fill the five up again.

use std::collections::BTreeMap;

use super::{Producer, Producers};
use crate::batch::Header;

/// What a scan across a cut has found.
pub(crate) struct Undone {
    cut_offset: i64,
    earlier: Producers,
    /// The epoch and sequence of each producer's first batch after the cut.
    first_cut: BTreeMap<i64, (i16, i32)>,
}

impl Undone {
    pub(crate) fn at(cut_offset: i64) -> Self {
        Self { cut_offset, earlier: Producers::default(), first_cut: BTreeMap::new() }
    }

    pub(crate) fn note(&mut self, header: &Header) {
        if header.base_offset() < self.cut_offset {
            self.earlier.record(header, 0);
        } else if let Some(producer_id) = header.producer_id() {
            let first = (header.producer_epoch(), header.base_sequence());
            self.first_cut.entry(producer_id).or_insert(first);
        }
    }
}

impl Producer {
    fn wrote_from(&self, offset: i64) -> bool {
        self.batches.back().is_some_and(|last| last.base_offset >= offset)
    }
}

impl Producers {
    pub(crate) fn wrote_from(&self, offset: i64) -> bool {
        self.by_id.values().any(|producer| producer.wrote_from(offset))
    }

    pub(crate) fn undo(&mut self, Undone { cut_offset, mut earlier, first_cut }: Undone) {
        for (producer_id, (epoch, sequence)) in first_cut {
            let Some(producer) = self.by_id.get_mut(&producer_id) else { continue };
            producer.batches.retain(|batch| batch.base_offset < cut_offset);
            (producer.epoch, producer.next_sequence) = (epoch, sequence);
            if let Some(found) = earlier.by_id.remove(&producer_id)
                && found.batches.len() > producer.batches.len()
                && match found.epoch == epoch {
                    true => found.next_sequence == sequence,
                    false => sequence == 0,
                }
            {
                *producer = Producer { last_write_ms: producer.last_write_ms, ..found };
            }
        }
        // Compaction has taken these producers' batches, so what is due cannot be told.
        self.keep(|producer| !producer.wrote_from(cut_offset));
    }
}
