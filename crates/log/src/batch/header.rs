use crc_fast::{CrcAlgorithm, Digest};

use super::ProducerEpoch;
use crate::config::{Compression, TimestampType};
use crate::error::{LogError, Result};

pub(crate) const HEADER_BYTES: usize = 61;
pub(crate) const MAGIC: u8 = 2;

// Where each field starts.
const BASE_OFFSET: usize = 0;
pub(super) const LENGTH: usize = 8;
const LEADER_EPOCH: usize = 12;
pub(super) const MAGIC_AT: usize = 16;
const CRC: usize = 17;
const ATTRIBUTES: usize = 21;
const LAST_OFFSET_DELTA: usize = 23;
const BASE_TIMESTAMP: usize = 27;
const MAX_TIMESTAMP: usize = 35;
const PRODUCER_ID: usize = 43;
const PRODUCER_EPOCH: usize = 51;
const BASE_SEQUENCE: usize = 53;
const RECORD_COUNT: usize = 57;

/// The length field counts the bytes from here on.
pub(super) const LENGTH_START: usize = LEADER_EPOCH;
/// The CRC covers the bytes from here on, so neither the base offset nor the leader epoch.
pub(crate) const CRC_START: usize = ATTRIBUTES;

// All flags are in the second byte of the attributes.
const FLAGS: usize = ATTRIBUTES + 1;
const CODEC_MASK: u8 = 0x07;
const LOG_APPEND_TIME: u8 = 0x08;
const TRANSACTIONAL: u8 = 0x10;
const CONTROL: u8 = 0x20;
const DELETE_HORIZON: u8 = 0x40;

/// A copy of the fixed part of a batch, as it is on the wire and on disk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Header(pub(crate) [u8; HEADER_BYTES]);

impl Header {
    /// For uncompressed records that share one timestamp and have no producer. It is not sealed.
    pub(super) fn new(record_count: i32, timestamp_ms: i64) -> Self {
        let mut header = Self([0; HEADER_BYTES]);
        header.0[MAGIC_AT] = MAGIC;
        header.set(LAST_OFFSET_DELTA, (record_count - 1).to_be_bytes());
        header.set(BASE_TIMESTAMP, timestamp_ms.to_be_bytes());
        header.set(MAX_TIMESTAMP, timestamp_ms.to_be_bytes());
        // The producer's id, epoch and sequence are all -1.
        header.0[PRODUCER_ID..RECORD_COUNT].fill(0xff);
        header.set(RECORD_COUNT, record_count.to_be_bytes());
        header
    }

    /// The broker does not number what it writes for a producer. As in Kafka, a control batch has
    /// sequence -1 and a coordinator's has 0.
    pub(super) fn set_transaction(&mut self, producer: ProducerEpoch, is_control: bool) {
        self.0[FLAGS] |= if is_control { TRANSACTIONAL | CONTROL } else { TRANSACTIONAL };
        self.set_producer(producer.id, producer.epoch, -i32::from(is_control));
    }

    fn field<const N: usize>(&self, at: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[at + index])
    }

    fn set<const N: usize>(&mut self, at: usize, bytes: [u8; N]) {
        self.0[at..at + N].copy_from_slice(&bytes);
    }

    pub(crate) fn base_offset(&self) -> i64 {
        i64::from_be_bytes(self.field(BASE_OFFSET))
    }

    pub(crate) fn last_offset_delta(&self) -> i32 {
        i32::from_be_bytes(self.field(LAST_OFFSET_DELTA))
    }

    pub(crate) fn last_offset(&self) -> i64 {
        self.offset_of(self.last_offset_delta())
    }

    pub(super) fn offset_of(&self, offset_delta: i32) -> i64 {
        self.base_offset().wrapping_add(offset_delta.into())
    }

    /// The size of the whole batch, header included.
    pub(crate) fn size(&self) -> u32 {
        u32::from_be_bytes(self.field(LENGTH)).saturating_add(LENGTH_START as u32)
    }

    pub(crate) fn leader_epoch(&self) -> i32 {
        i32::from_be_bytes(self.field(LEADER_EPOCH))
    }

    pub(crate) fn magic(&self) -> u8 {
        self.0[MAGIC_AT]
    }

    pub(crate) fn crc(&self) -> u32 {
        u32::from_be_bytes(self.field(CRC))
    }

    pub(super) fn compression(&self) -> Result<Compression> {
        match self.0[FLAGS] & CODEC_MASK {
            0 => Ok(Compression::None),
            1 => Ok(Compression::Gzip),
            2 => Ok(Compression::Snappy),
            3 => Ok(Compression::Lz4),
            4 => Ok(Compression::Zstd),
            id => Err(LogError::Undecodable(format!("there is no codec with id {id}"))),
        }
    }

    pub(crate) fn has_log_append_time(&self) -> bool {
        self.0[FLAGS] & LOG_APPEND_TIME != 0
    }

    pub(crate) fn is_transactional(&self) -> bool {
        self.0[FLAGS] & TRANSACTIONAL != 0
    }

    pub(crate) fn is_control(&self) -> bool {
        self.0[FLAGS] & CONTROL != 0
    }

    pub(super) fn base_timestamp_ms(&self) -> i64 {
        i64::from_be_bytes(self.field(BASE_TIMESTAMP))
    }

    pub(crate) fn max_timestamp_ms(&self) -> i64 {
        i64::from_be_bytes(self.field(MAX_TIMESTAMP))
    }

    /// The id alone makes a batch idempotent: KafkaJS pairs id -1 with epoch 0 and sequence 0.
    pub(crate) fn producer_id(&self) -> Option<i64> {
        Some(i64::from_be_bytes(self.field(PRODUCER_ID))).filter(|id| *id >= 0)
    }

    pub(crate) fn producer_epoch(&self) -> i16 {
        i16::from_be_bytes(self.field(PRODUCER_EPOCH))
    }

    pub(crate) fn base_sequence(&self) -> i32 {
        i32::from_be_bytes(self.field(BASE_SEQUENCE))
    }

    pub(crate) fn record_count(&self) -> i32 {
        i32::from_be_bytes(self.field(RECORD_COUNT))
    }

    /// Whether compaction has taken records out of the batch.
    pub(crate) fn is_sparse(&self) -> bool {
        self.record_count() <= self.last_offset_delta()
    }

    /// Whether it holds records of a transaction whose outcome only a later marker can tell.
    ///
    /// A batch that compaction has emptied may outlast its marker. So may one with a horizon, since
    /// each replica takes tombstones in its own time; but only committed records ever get one.
    pub(crate) fn awaits_marker(&self) -> bool {
        self.is_transactional() && self.record_count() > 0 && self.delete_horizon_ms().is_none()
    }

    /// When the batch's tombstones may go. It takes the place of the base timestamp (KIP-534).
    pub(crate) fn delete_horizon_ms(&self) -> Option<i64> {
        (self.0[FLAGS] & DELETE_HORIZON != 0).then(|| self.base_timestamp_ms())
    }

    /// `None` leaves the base timestamp, and so the records' timestamp deltas, as they are.
    pub(super) fn set_delete_horizon(&mut self, horizon_ms: Option<i64>) {
        self.0[FLAGS] &= !DELETE_HORIZON;
        if let Some(horizon_ms) = horizon_ms {
            self.0[FLAGS] |= DELETE_HORIZON;
            self.set(BASE_TIMESTAMP, horizon_ms.to_be_bytes());
        }
    }

    pub(super) fn set_producer(&mut self, id: i64, epoch: i16, base_sequence: i32) {
        self.set(PRODUCER_ID, id.to_be_bytes());
        self.set(PRODUCER_EPOCH, epoch.to_be_bytes());
        self.set(BASE_SEQUENCE, base_sequence.to_be_bytes());
    }

    pub(super) fn set_record_count(&mut self, count: i32) {
        self.set(RECORD_COUNT, count.to_be_bytes());
    }

    /// Gives the batch its place in a log. The CRC stays valid.
    pub(crate) fn place(&mut self, base_offset: i64, leader_epoch: i32) {
        self.set(BASE_OFFSET, base_offset.to_be_bytes());
        self.set(LEADER_EPOCH, leader_epoch.to_be_bytes());
    }

    pub(super) fn set_compression(&mut self, compression: Compression) {
        self.0[FLAGS] = self.0[FLAGS] & !CODEC_MASK | compression as u8;
    }

    pub(super) fn set_max_timestamp(&mut self, kind: TimestampType, timestamp_ms: i64) {
        let flag = if kind == TimestampType::LogAppendTime { LOG_APPEND_TIME } else { 0 };
        self.0[FLAGS] = self.0[FLAGS] & !LOG_APPEND_TIME | flag;
        self.set(MAX_TIMESTAMP, timestamp_ms.to_be_bytes());
    }

    /// Sets the length and the CRC for the given records.
    pub(super) fn seal(&mut self, body: &[u8]) {
        self.set(LENGTH, ((HEADER_BYTES - LENGTH_START + body.len()) as u32).to_be_bytes());
        let mut digest = Digest::new(CrcAlgorithm::Crc32Iscsi);
        digest.update(&self.0[CRC_START..]);
        digest.update(body);
        self.set(CRC, (digest.finalize() as u32).to_be_bytes());
    }
}
