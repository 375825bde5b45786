//! Decides whether a leader may append a producer's batch. The checks run in Kafka's order.

use super::{Producer, Producers, StoredBatch, sequence_after};
use crate::batch::{EndTransaction, Header, Marker, ProducerEpoch};
use crate::error::{LogError, Result};
use crate::transactions::{MAX_OPEN_TRANSACTIONS, Transactions};

/// The coordinator has confirmed that the partition is in the producer's transaction (KIP-890).
#[derive(Debug, Clone, Copy)]
pub struct Verified {
    /// The log end before the coordinator was asked. A marker from it on voids the answer.
    pub from_offset: i64,
    /// The coordinator had at least this epoch. A marker from a later one voids the answer.
    pub coordinator_epoch: i32,
    /// Transaction version 2: each transaction has an epoch of its own.
    pub bumps_epoch: bool,
}

/// Who has made a batch.
#[derive(Clone, Copy)]
pub(crate) enum Author {
    Client(Option<Verified>),
    /// It numbers no batches, and resends none.
    Coordinator(Option<Verified>),
    Marker(EndTransaction),
}

impl Author {
    pub(crate) fn marker(&self) -> Option<Marker> {
        match self {
            Self::Marker(end) => Some(end.marker()),
            _ => None,
        }
    }
}

/// Whether a client's batch may follow `earlier`, with no marker in between.
pub(crate) fn continues(earlier: &Header, header: &Header) -> bool {
    header.producer_epoch() == earlier.producer_epoch()
        && header.base_sequence() == sequence_after(earlier)
        && header.is_transactional() == earlier.is_transactional()
}

impl Producer {
    fn original_of(&self, header: &Header) -> Option<StoredBatch> {
        let is_same = |stored: &&StoredBatch| {
            stored.base_sequence == header.base_sequence()
                && stored.last_offset_delta == header.last_offset_delta()
        };
        self.batches.iter().find(is_same).copied().filter(|_| self.epoch == header.producer_epoch())
    }

    fn check_marker(&self, end: &EndTransaction) -> Result<()> {
        let ProducerEpoch { id: producer_id, epoch } = end.producer;
        // A late copy of the last transaction's marker has the epoch of the next one's records.
        if end.bumps_epoch && self.is_in_transaction && epoch == self.epoch && epoch < i16::MAX {
            return Err(LogError::StaleProducerEpoch { producer_id, epoch, current: self.epoch });
        }
        let (epoch, current) = (end.coordinator_epoch, self.coordinator_epoch());
        if epoch < current {
            return Err(LogError::StaleCoordinatorEpoch { epoch, current });
        }
        Ok(())
    }
}

impl Producers {
    /// For a retry, it returns the stored original.
    pub(crate) fn check(
        &self,
        header: &Header,
        author: &Author,
        transactions: &Transactions,
        expired_until_ms: i64,
    ) -> Result<Option<StoredBatch>> {
        let Some(producer_id) = header.producer_id() else { return Ok(None) };
        let (epoch, known) = (header.producer_epoch(), self.by_id.get(&producer_id));
        let live = known.filter(|producer| producer.is_live(expired_until_ms));
        let current = live.map_or(-1, |producer| producer.epoch);
        if epoch < current {
            return Err(LogError::StaleProducerEpoch { producer_id, epoch, current });
        }
        let producer = ProducerEpoch { id: producer_id, epoch };
        let verified = match *author {
            Author::Marker(end) => {
                return live.map_or(Ok(()), |it| it.check_marker(&end)).map(|()| None);
            }
            Author::Coordinator(verified) => {
                return self.check_transaction(producer, verified, transactions).map(|()| None);
            }
            Author::Client(verified) => verified,
        };
        if let Some(original) = live.and_then(|producer| producer.original_of(header)) {
            return Ok(Some(original));
        }
        if header.is_transactional() {
            self.check_transaction(producer, verified, transactions)?;
        }

        let sequence = header.base_sequence();
        let may_have_forgotten = self.forgot_any || (known.is_some() && live.is_none());
        let expected = match live.map(|producer| producer.next_sequence) {
            Some(_) if epoch > current => 0,
            Some(Some(next_sequence)) => next_sequence,
            _ if may_have_forgotten && !verified.is_some_and(|it| it.bumps_epoch) => sequence,
            _ => 0,
        };
        if sequence != expected {
            return Err(LogError::OutOfOrderSequence { producer_id, sequence, expected });
        }
        if !header.is_transactional() && live.is_some_and(|it| it.is_in_transaction) {
            return Err(LogError::OutsideTransaction { producer_id });
        }
        Ok(None)
    }

    fn check_transaction(
        &self,
        producer: ProducerEpoch,
        verified: Option<Verified>,
        transactions: &Transactions,
    ) -> Result<()> {
        if transactions.is_open(producer) {
            return Ok(());
        }
        let Verified { from_offset, coordinator_epoch, bumps_epoch } =
            verified.ok_or(LogError::NoTransaction)?;
        let last_marker_offset = match self.by_id.get(&producer.id) {
            // A marker of this epoch ends the transaction before. This one's would have fenced it.
            Some(known) if bumps_epoch && known.epoch <= producer.epoch => None,
            // It may have been deposed unawares, and its successor have ended the transaction.
            Some(known) if coordinator_epoch < known.coordinator_epoch() => {
                let (epoch, current) = (coordinator_epoch, known.coordinator_epoch());
                return Err(LogError::StaleCoordinatorEpoch { epoch, current });
            }
            Some(known) => known.last_marker.map(|marker| marker.offset),
            None => self.forgotten_marker_offset,
        };
        if last_marker_offset >= Some(from_offset) {
            return Err(LogError::NoTransaction);
        }
        if transactions.open_count() >= MAX_OPEN_TRANSACTIONS {
            return Err(LogError::TooManyTransactions { limit: MAX_OPEN_TRANSACTIONS });
        }
        Ok(())
    }
}
