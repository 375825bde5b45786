//! Takes the producers back to before a truncation.
//!
//! A client can resend only the last five batches that it has sent, and those of them that the log
//! keeps are remembered already. The first batch that is cut tells which sequence is due. So
//! nothing depends on how many earlier batches are found to fill the five up again.

use std::collections::BTreeMap;

use super::{Producer, Producers};
use crate::batch::{Header, Marker};
use crate::transactions::Transactions;

/// What a scan across a cut has found.
pub(crate) struct Undone {
    cut_offset: i64,
    now_ms: i64,
    earlier: Producers,
    transactions: Transactions,
    /// The epoch and sequence of each producer's first batch after the cut, unless it is a marker.
    first_cut: BTreeMap<i64, Option<(i16, i32)>>,
}

impl Undone {
    pub(crate) fn at(cut_offset: i64, now_ms: i64) -> Self {
        let (earlier, transactions, first_cut) = Default::default();
        Self { cut_offset, now_ms, earlier, transactions, first_cut }
    }

    pub(crate) fn note(&mut self, header: &Header, marker: Option<Marker>, max_producers: usize) {
        if header.base_offset() < self.cut_offset {
            self.earlier.record(header, marker, self.now_ms, max_producers);
            self.transactions.record(header, marker, self.now_ms);
        } else if let Some(producer_id) = header.producer_id() {
            let first = (header.producer_epoch(), header.base_sequence());
            self.first_cut.entry(producer_id).or_insert((!header.is_control()).then_some(first));
        }
    }

    /// The transactions that were found before the cut.
    pub(crate) fn take_transactions(&mut self) -> Transactions {
        std::mem::take(&mut self.transactions)
    }
}

impl Producer {
    fn wrote_from(&self, offset: i64) -> bool {
        self.last_write().is_some_and(|(last_offset, _)| last_offset >= offset)
    }

    /// Changes nothing if its epoch cannot be told.
    fn undo(&mut self, cut_offset: i64, due: Option<(i16, i32)>, found: Option<Self>) {
        let kept = self.batches.iter().rfind(|batch| batch.base_offset < cut_offset);
        let after_kept = kept.map(|last| last.last_sequence().wrapping_add(1) & i32::MAX);
        (self.epoch, self.next_sequence) = match (due, after_kept, &found) {
            (Some((epoch, sequence)), ..) => (epoch, Some(sequence)),
            (None, Some(sequence), _) => (self.epoch, Some(sequence)),
            (None, None, Some(found)) => (found.epoch, found.next_sequence),
            (None, None, None) => return,
        };
        self.batches.retain(|batch| batch.base_offset < cut_offset);
        self.last_marker.take_if(|marker| marker.offset >= cut_offset);
        let Some(found) = found else { return };
        self.last_marker = self.last_marker.or(found.last_marker);
        let is_before = match found.epoch == self.epoch {
            true => found.next_sequence == self.next_sequence,
            false => self.next_sequence == Some(0),
        };
        if is_before && (found.batches.len() > self.batches.len() || found.epoch != self.epoch) {
            (self.epoch, self.next_sequence) = (found.epoch, found.next_sequence);
            self.batches = found.batches;
        }
    }
}

impl Producers {
    pub(crate) fn wrote_from(&self, offset: i64) -> bool {
        self.by_id.values().any(|producer| producer.wrote_from(offset))
    }

    /// `transactions` are as they were at the cut.
    pub(crate) fn undo(&mut self, undone: Undone, transactions: &Transactions) {
        let Undone { cut_offset, mut earlier, first_cut, .. } = undone;
        for (producer_id, due) in first_cut {
            let found = earlier.by_id.remove(&producer_id);
            match self.by_id.get_mut(&producer_id) {
                Some(producer) => producer.undo(cut_offset, due, found),
                None => {
                    let reopened = found.filter(|found| found.is_in_transaction);
                    self.by_id.extend(reopened.map(|found| (producer_id, found)));
                }
            }
        }
        for (producer_id, producer) in &mut self.by_id {
            producer.is_in_transaction = transactions.first_offset_of(*producer_id).is_some();
        }
        // What is due from these cannot be told: compaction has taken their batches, or nothing of
        // theirs was found before a marker.
        self.keep(|producer| !producer.wrote_from(cut_offset));
        self.forgotten_marker_offset = self.forgotten_marker_offset.min(Some(cut_offset - 1));
    }
}
