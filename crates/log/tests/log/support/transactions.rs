use std::collections::HashSet;

use super::*;

pub(crate) const TRANSACTIONAL: i16 = 0x10;
pub(crate) const CONTROL: i16 = 0x20;

impl Batch {
    pub(crate) fn transactional(self) -> Self {
        Self { flags: self.flags | TRANSACTIONAL, ..self }
    }

    /// For a marker that still has its record, whether it commits.
    pub(crate) fn commits(&self) -> Option<bool> {
        let record = self.records.first().filter(|_| self.flags & CONTROL != 0)?;
        Some(record.key.as_deref() == Some(&[0, 0, 0, 1]))
    }
}

/// Markers have the broker's time, which would roll a segment of the tests' old records.
pub(crate) fn ageless(config: LogConfig) -> LogConfig {
    LogConfig { segment_ms: i64::MAX, retention_ms: -1, ..config }
}

/// Of the first generation, from coordinator epoch 0.
pub(crate) fn marker(id: i64, epoch: i16, is_commit: bool) -> EndTransaction {
    let producer = ProducerEpoch { id, epoch };
    EndTransaction { producer, coordinator_epoch: 0, is_commit, bumps_epoch: false }
}

pub(crate) fn verified(from_offset: i64, bumps_epoch: bool) -> AppendOptions {
    let verified = Verified { from_offset, coordinator_epoch: i32::MAX, bumps_epoch };
    AppendOptions { verified: Some(verified), ..PRODUCE }
}

impl Node {
    /// Appends the batch as part of its producer's transaction, which was verified just now.
    pub(crate) fn transact(&self, batch: &Batch) -> AppendInfo {
        let options = verified(self.log.offsets().log_end, false);
        self.log.append(&batch.clone().transactional().encode(), options).unwrap()
    }

    pub(crate) fn end(&self, producer_id: i64, epoch: i16, is_commit: bool) -> AppendInfo {
        self.log.append_marker(marker(producer_id, epoch, is_commit), EPOCH).unwrap()
    }
}

/// The batches of one answer that Kafka's consumer hands on, and the offset that it asks for next.
pub(crate) fn committed_in(read: &ReadResult) -> (Vec<Batch>, Option<i64>) {
    let mut batches = Batch::decode_all(&bytes_of(read));
    let next_offset = batches.last().map(Batch::next_offset);
    let (mut listed, mut aborting) = (read.aborted.clone(), HashSet::new());
    batches.retain(|batch| {
        let begun = listed.extract_if(.., |it| it.first_offset < batch.next_offset());
        aborting.extend(begun.map(|it| it.producer_id));
        if batch.commits() == Some(false) {
            aborting.remove(&batch.producer.0);
        }
        let is_aborted = batch.flags & TRANSACTIONAL != 0 && aborting.contains(&batch.producer.0);
        batch.flags & CONTROL == 0 && !is_aborted
    });
    (batches, next_offset)
}

pub(crate) fn committed_from(offset: i64) -> ReadOptions {
    ReadOptions { isolation: Isolation::LastStable, ..from_offset(offset) }
}

/// Reads as a `read_committed` consumer does, from the tail where it can.
pub(crate) fn read_committed_with(log: &Log, mut options: ReadOptions) -> Vec<Batch> {
    let mut batches = Vec::new();
    loop {
        let read = log.try_read(options).unwrap_or_else(|| log.read(options)).unwrap();
        let (committed, Some(next_offset)) = committed_in(&read) else { return batches };
        batches.extend(committed);
        options.offset = next_offset;
    }
}

pub(crate) fn read_committed(log: &Log, offset: i64) -> Vec<Batch> {
    read_committed_with(log, committed_from(offset))
}
