//! What a log has promised, and the checks that hold it to that.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

#[derive(Clone, Default)]
pub(super) struct Model {
    /// All that may be in the log, or was until it was deleted or compacted.
    pub(super) batches: Vec<Batch>,
    /// What lies below it survives a kill.
    pub(super) acked_end: i64,
    /// What lies below it survives a power cut.
    pub(super) synced_end: i64,
    pub(super) start_min: i64,
    pub(super) start_max: i64,
    /// While the log starts anew, the offsets at which it may be found empty.
    pub(super) empty_at: Vec<i64>,
    /// The highest high watermark that it has had.
    pub(super) committed: i64,
    /// No compaction has had the right to pass it.
    pub(super) cleanable_end: i64,
}

impl Model {
    pub(super) fn empty_at(offset: i64) -> Self {
        let [acked_end, synced_end, start_min, start_max, committed] = [offset; 5];
        Self { acked_end, synced_end, start_min, start_max, committed, ..Self::default() }
    }

    /// Checks a log's bounds, and takes them as the outcome of whatever was in doubt.
    pub(super) fn settle(&mut self, log: &Log, may_lack_unsynced: bool) {
        let Offsets { log_start, log_end, synced, .. } = log.offsets();
        if std::mem::take(&mut self.empty_at).contains(&log_end) && log.size_bytes() == 0 {
            *self = Self::empty_at(log_end);
        }
        let Self { start_min, start_max, .. } = *self;
        assert!(
            (start_min..=start_max).contains(&log_start),
            "the log starts at {log_start}, and not within {start_min}..={start_max}"
        );
        let end_min = if may_lack_unsynced { self.synced_end } else { self.acked_end };
        assert!(log_end >= end_min, "the log ends at {log_end}, and {end_min} was acknowledged");
        assert!(
            log_end == log_start || self.batches.iter().any(|it| it.next_offset() == log_end),
            "the log ends at {log_end}, where no batch does"
        );
        self.batches.retain(|batch| batch.next_offset() <= log_end);
        (self.acked_end, self.synced_end, self.start_max) = (log_end, synced, log_start);
        self.committed = self.committed.min(log_end);
        self.cleanable_end = self.cleanable_end.min(log_end);
    }

    /// Reads all of a settled log, which leads in this epoch. An error is the log's refusal.
    pub(super) fn check(&self, log: &Log, leader_epoch: i32) -> Result<(), LogError> {
        let start = self.start_max;
        let stored = read_all_with(log, ReadOptions { leader_epoch, ..from_offset(start) })?;
        self.check_records(&stored);
        self.check_aborted(&stored, &log.aborted_in(start..self.acked_end)?);
        self.check_producers(&stored, &log.producers());
        for batch in &stored {
            let epoch = log.epoch_of_offset(batch.next_offset() - 1);
            assert_eq!(epoch, Some(batch.leader_epoch), "the epoch at {}", batch.base_offset);
        }
        if let Some(last) = stored.last() {
            assert_eq!(log.offsets().last_epoch, last.leader_epoch, "the last epoch");
        }
        Ok(())
    }

    /// `None` while its transaction is open.
    fn is_committed(&self, batch: &Batch) -> Option<bool> {
        match batch.flags & TRANSACTIONAL {
            0 => Some(true),
            _ => TransactionModel(&self.batches).marker_of(batch)?.commits(),
        }
    }

    fn check_records(&self, stored: &[Batch]) {
        let identity =
            |it: &Batch| (it.base_offset, it.next_offset(), it.leader_epoch, it.producer);
        let written: BTreeSet<_> = self.batches.iter().map(identity).collect();
        for batch in stored {
            assert!(written.contains(&identity(batch)), "{batch:?} was never written");
        }
        assert!(stored.is_sorted_by(|before, after| before.next_offset() <= after.base_offset));
        assert_eq!(stored.last().map_or(self.start_max, Batch::next_offset), self.acked_end);

        let entries = stored.iter().flat_map(Batch::entries);
        let mut found: BTreeMap<_, _> = entries.map(|entry| (entry.0, entry)).collect();
        let offsets: BTreeSet<_> =
            found.keys().copied().filter(|it| *it >= self.start_max).collect();
        for batch in &self.batches {
            for entry in batch.entries() {
                match found.remove(&entry.0) {
                    Some(stored) => assert_eq!(stored, entry),
                    None => assert!(self.may_lack(batch, &entry, &offsets), "{entry:?} is lost"),
                }
            }
        }
        assert_eq!(found, BTreeMap::new(), "these were never written");
    }

    fn may_lack(&self, batch: &Batch, (offset, key, value): &Entry, kept: &BTreeSet<i64>) -> bool {
        if *offset < self.start_max || *offset >= self.cleanable_end {
            return *offset < self.start_max;
        }
        let data = self.batches.iter().filter(|it| it.flags & CONTROL == 0);
        if batch.flags & CONTROL != 0 {
            let model = TransactionModel(&self.batches);
            let ended = data.filter(|it| model.marker_of(it) == Some(batch));
            return ended.flat_map(Batch::entries).all(|entry| !kept.contains(&entry.0));
        }
        let committed = data.filter(|it| self.is_committed(it) == Some(true));
        let of_key = committed.flat_map(Batch::entries).filter(|entry| entry.1 == *key);
        let of_key: Vec<_> = of_key.map(|entry| entry.0).collect();
        self.is_committed(batch) == Some(false)
            || of_key.iter().any(|other| (offset + 1..self.cleanable_end).contains(other))
            || (value.is_none() && !of_key.iter().any(|it| it < offset && kept.contains(it)))
    }

    fn check_aborted(&self, stored: &[Batch], aborted: &[Aborted]) {
        for batch in stored.iter().filter(|it| has_transactional_records(it)) {
            let (id, offset) = (batch.producer.0, batch.base_offset);
            let is_listed = aborted.iter().any(|it| {
                it.producer_id == id && (it.first_offset..it.last_offset).contains(&offset)
            });
            let is_aborted = self.is_committed(batch) == Some(false);
            assert_eq!(is_listed, is_aborted, "whether the batch at {offset} is aborted");
        }
    }

    /// A producer may be forgotten only with the batches that would tell of it.
    fn check_producers(&self, stored: &[Batch], producers: &[ProducerState]) {
        let model = TransactionModel(&self.batches);
        for producer in producers {
            let id = producer.producer_id;
            assert!(self.batches.iter().any(|it| it.producer.0 == id), "{producer:?} never wrote");
            let (open, wanted) = (producer.transaction_offset, model.open_from(id));
            assert!(open.is_none() || (wanted.is_some() && open >= wanted), "{producer:?}");
        }
        for batch in stored.iter().filter(|it| it.producer.0 >= 0 && it.flags & CONTROL == 0) {
            let id = batch.producer.0;
            let known = producers.iter().find(|it| it.producer_id == id);
            let due = known.map(|it| (it.epoch, it.last_sequence + 1));
            let last =
                self.batches.iter().rfind(|it| it.producer.0 == id && it.flags & CONTROL == 0);
            if last.is_some_and(|last| last.base_offset == batch.base_offset) {
                assert_eq!(due, Some(model.due_from(id)), "what is due from producer {id}");
            }
            if has_transactional_records(batch) && self.is_committed(batch).is_none() {
                let open = known.and_then(|it| it.transaction_offset);
                assert!(open.is_some_and(|it| it <= batch.base_offset), "{known:?} is open");
            }
        }
    }
}

fn has_transactional_records(batch: &Batch) -> bool {
    batch.flags & (TRANSACTIONAL | CONTROL) == TRANSACTIONAL && !batch.records.is_empty()
}
