//! What a log must say of its transactions, worked out from a list of all its batches.

use super::*;

pub(crate) struct TransactionModel<'a>(pub(crate) &'a [Batch]);

impl TransactionModel<'_> {
    /// The marker that ends the transaction of a batch of data.
    pub(crate) fn marker_of(&self, batch: &Batch) -> Option<&Batch> {
        let later = self.0.iter().filter(|it| it.base_offset > batch.base_offset);
        later.filter(|it| it.flags & CONTROL != 0).find(|it| it.producer.0 == batch.producer.0)
    }

    fn in_transactions(&self) -> impl Iterator<Item = &Batch> {
        self.0.iter().filter(|it| it.flags & (TRANSACTIONAL | CONTROL) == TRANSACTIONAL)
    }

    pub(crate) fn last_stable(&self, high_watermark: i64) -> i64 {
        let is_unstable =
            |it: &&Batch| self.marker_of(it).is_none_or(|end| end.base_offset >= high_watermark);
        let first = self.in_transactions().find(is_unstable);
        first.map_or(high_watermark, |first| first.base_offset.min(high_watermark))
    }

    pub(crate) fn open_from(&self, producer_id: i64) -> Option<i64> {
        let is_open = |it: &&Batch| it.producer.0 == producer_id && self.marker_of(it).is_none();
        self.in_transactions().find(is_open).map(|first| first.base_offset)
    }

    /// The epoch and the sequence with which a producer goes on.
    pub(crate) fn due_from(&self, producer_id: i64) -> (i16, i32) {
        let own = || self.0.iter().filter(|it| it.producer.0 == producer_id);
        let epoch = own().next_back().map_or(0, |last| last.producer.1);
        let last = own().rfind(|it| it.producer.1 == epoch && it.flags & CONTROL == 0);
        (epoch, last.map_or(0, |last| last.producer.2 + last.count))
    }

    /// Reads from the log start and from several later offsets, in small and in large pieces.
    #[track_caller]
    pub(crate) fn check_reads(&self, log: &Log, leader_epoch: i32) {
        let Offsets { log_start, last_stable, .. } = log.offsets();
        let is_committed = |batch: &&Batch| match batch.flags & (TRANSACTIONAL | CONTROL) {
            0 => true,
            TRANSACTIONAL => self.marker_of(batch).expect("it is stable").commits() == Some(true),
            _ => false,
        };
        let step = (last_stable - log_start) as usize / 4 + 1;
        let offsets = (log_start..last_stable).step_by(step);
        for (offset, max_bytes) in offsets.zip([1 << 20, 1, 250].into_iter().cycle()) {
            let is_due = |it: &&Batch| it.next_offset() > offset && it.base_offset < last_stable;
            let wanted: Vec<_> = self.0.iter().filter(is_due).filter(is_committed).collect();
            let options = ReadOptions { leader_epoch, max_bytes, ..committed_from(offset) };
            let read = read_committed_with(log, options);
            assert_eq!(read.iter().collect::<Vec<_>>(), wanted, "from offset {offset}");
        }
    }
}

impl Node {
    pub(crate) fn remove_indexes(&self) {
        self.files_ending("index").iter().for_each(|path| self.disk.remove(path).unwrap());
    }

    pub(crate) fn open_from(&self, producer_id: i64) -> Option<i64> {
        self.log.producers().iter().find(|it| it.producer_id == producer_id)?.transaction_offset
    }
}
