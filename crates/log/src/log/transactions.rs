//! What the brokers' transaction handling asks of a log.

use super::appender::Appender;
use super::{AppendInfo, Log};
use crate::batch::{EndTransaction, Header, MAGIC, ProducerEpoch, ValidBatch};
use crate::error::{LogError, Result};
use crate::producers::Author;

/// What a batch's header says of its producer, before anything in it is validated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BatchTransaction {
    /// Its id is -1 if there is none.
    pub producer: ProducerEpoch,
    pub base_sequence: i32,
    pub is_transactional: bool,
    /// The producer has an open transaction of that epoch, so the batch needs no verification.
    pub is_open: bool,
}

impl Log {
    /// Ends a producer's transaction. As in Kafka, the marker is written even if none is open.
    pub fn append_marker(&self, end: EndTransaction, leader_epoch: i32) -> Result<AppendInfo> {
        let written = self.write_marker(&mut self.appender.lock(), end, leader_epoch, true);
        written.expect("a write that may wait has a result")
    }

    /// Like `append_marker`, for a thread that must not wait: it returns `None`, having changed
    /// nothing, if it would take more than a write to an open file.
    pub fn try_append_marker(
        &self,
        end: EndTransaction,
        leader_epoch: i32,
    ) -> Option<Result<AppendInfo>> {
        self.write_marker(&mut *self.appender.try_lock()?, end, leader_epoch, false)
    }

    fn write_marker(
        &self,
        appender: &mut Appender,
        end: EndTransaction,
        leader_epoch: i32,
        may_wait: bool,
    ) -> Option<Result<AppendInfo>> {
        if end.producer.id < 0 {
            return Some(Err(LogError::InvalidBatch("a marker needs a producer id".into())));
        }
        let (config, now_ms) = (self.state.lock().config, self.disk.clock.wall_ms());
        let bytes = end.encode(now_ms);
        let checked = (ValidBatch::of_marker(&bytes, &config), leader_epoch, Author::Marker(end));
        self.write_checked(appender, &mut [Ok(checked)], now_ms, may_wait).pop()
    }

    /// For the records field of a Produce request, if it starts with a header. Does not block.
    pub fn transaction_of(&self, records: &[u8]) -> Option<BatchTransaction> {
        let header = records.first_chunk().copied().map(Header).filter(|it| it.magic() == MAGIC)?;
        let producer = ProducerEpoch {
            id: header.producer_id().unwrap_or(-1),
            epoch: header.producer_epoch(),
        };
        Some(BatchTransaction {
            producer,
            base_sequence: header.base_sequence(),
            is_transactional: header.is_transactional(),
            is_open: self.state.lock().transactions.is_open(producer),
        })
    }

    /// The broker's time when the oldest open transaction began here. Does not block.
    pub fn oldest_transaction_ms(&self) -> Option<i64> {
        self.state.lock().transactions.oldest_since_ms()
    }
}
