//! The control batch that ends a transaction. Its one record has a version and a type as its key,
//! and a version and the coordinator's epoch as its value.

use super::key_values::{encode_with, for_each_key_value};
use super::{Header, KeyValue};
use crate::error::{LogError, Result};

const VERSION: [u8; 2] = [0, 0];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ProducerEpoch {
    pub id: i64,
    pub epoch: i16,
}

/// A marker to be written.
#[derive(Debug, Clone, Copy)]
pub struct EndTransaction {
    pub producer: ProducerEpoch,
    pub coordinator_epoch: i32,
    pub is_commit: bool,
    /// Transaction version 2 (KIP-890): the marker's epoch is above that of the records it ends.
    pub bumps_epoch: bool,
}

impl EndTransaction {
    pub(crate) fn marker(&self) -> Marker {
        Marker { is_commit: self.is_commit, coordinator_epoch: self.coordinator_epoch }
    }

    pub(crate) fn encode(&self, timestamp_ms: i64) -> Vec<u8> {
        let key = [VERSION, i16::from(self.is_commit).to_be_bytes()].concat();
        let value = [&VERSION[..], &self.coordinator_epoch.to_be_bytes()].concat();
        let mut header = Header::new(1, timestamp_ms);
        header.set_transaction(self.producer, true);
        encode_with(header, &[KeyValue { key: Some(key), value: Some(value) }])
    }
}

/// What a control batch's record says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Marker {
    pub(crate) is_commit: bool,
    pub(crate) coordinator_epoch: i32,
}

impl Marker {
    /// `None` for a batch of data, and for a control batch that compaction has emptied.
    #[inline]
    pub(crate) fn of(header: &Header, body: &[u8]) -> Result<Option<Self>> {
        if !header.is_control() || header.record_count() == 0 {
            return Ok(None);
        }
        let mut marker = None;
        if header.record_count() == 1 {
            for_each_key_value(header, body, |_, record| marker = Self::decode(&record))?;
        }
        let fault = || LogError::InvalidBatch("its control record ends no transaction".into());
        marker.map(Some).ok_or_else(fault)
    }

    /// Later versions may add fields.
    fn decode(KeyValue { key, value }: &KeyValue) -> Option<Self> {
        let [0, kind @ (0 | 1)] = *key.as_ref()?.get(VERSION.len()..)?.first_chunk()? else {
            return None;
        };
        let epoch = value.as_ref()?.get(VERSION.len()..)?.first_chunk()?;
        Some(Self { is_commit: kind == 1, coordinator_epoch: i32::from_be_bytes(*epoch) })
    }
}
