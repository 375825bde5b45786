//! Checks a producer's batch. The checks run in Kafka's order, so that a batch with several faults
//! gets the same error code.

use std::borrow::Cow;
use std::ops::ControlFlow;

use crc_fast::crc32_iscsi;

use super::header::{LENGTH, LENGTH_START, MAGIC_AT};
use super::rebuild::{Deltas, rebuild};
use super::records::{self, Record};
use super::{CRC_START, HEADER_BYTES, Header, MAGIC};
use crate::config::{Compression, LogConfig, TimestampType};
use crate::error::{LogError, Result};

const NO_TIMESTAMP: i64 = -1;

/// The length of the smallest message of any format version.
const MIN_LENGTH: i32 = 14;

/// Further rejected records of a batch are only counted.
const MAX_RECORD_ERRORS: usize = 100;

/// The one batch of a Produce request's records field, not yet validated.
pub(crate) struct Batch<'a> {
    header: Header,
    bytes: &'a [u8],
}

/// A batch as it will be stored, but for its base offset and leader epoch.
pub(crate) struct ValidBatch<'a> {
    pub(crate) header: Header,
    pub(crate) body: Cow<'a, [u8]>,
}

impl<'a> ValidBatch<'a> {
    /// A marker that the log has encoded, to which no topic's limits or codec apply.
    pub(crate) fn of_marker(bytes: &'a [u8], config: &LogConfig) -> Self {
        let (header, body) = bytes.split_first_chunk().expect("a batch starts with its header");
        let mut header = Header(*header);
        header.set_max_timestamp(config.timestamp_type, header.max_timestamp_ms());
        header.seal(body);
        Self { header, body: Cow::Borrowed(body) }
    }
}

/// What a walk over the records has found.
struct Findings {
    max_timestamp_ms: i64,
    is_numbered_in_order: bool,
}

impl<'a> Batch<'a> {
    pub(crate) fn parse(records: &'a [u8], zstd_allowed: bool) -> Result<Self> {
        let Some(bytes) = first_batch(records)? else {
            return Err(invalid("the records field holds no whole batch"));
        };
        if bytes[MAGIC_AT] != MAGIC {
            return Err(invalid(format!("it has format version {}, not 2", bytes[MAGIC_AT])));
        }
        let Some(header) = bytes.first_chunk().copied().map(Header) else {
            return Err(LogError::CorruptBatch("it is shorter than a batch header".into()));
        };
        if !zstd_allowed && header.compression()? == Compression::Zstd {
            return Err(LogError::ZstdNotAllowed);
        }
        // Like Kafka, this ignores trailing bytes that do not add up to a batch.
        if first_batch(&records[bytes.len()..])?.is_some() {
            return Err(invalid("the records field holds more than one batch"));
        }
        Ok(Self { header, bytes })
    }

    /// Like `validate`, but gives up on a batch that would have to be rewritten or, unless
    /// `may_decompress` allows the fast codecs, decompressed.
    pub(crate) fn validate_cheaply(
        &self,
        config: &LogConfig,
        now_ms: i64,
        may_decompress: bool,
    ) -> Option<Result<ValidBatch<'a>>> {
        let codec = self.header.compression().ok()?;
        // Neither expands its input more than 255 times.
        let is_fast = matches!(codec, Compression::Lz4 | Compression::Snappy);
        let is_cheap = codec == Compression::None || (is_fast && may_decompress);
        if !is_cheap || config.compression.is_some_and(|target| target != codec) {
            return None;
        }
        match self.check(config, now_ms) {
            Ok(findings) if !findings.is_numbered_in_order => None,
            checked => Some(checked.and_then(|findings| self.finish(findings, config, now_ms))),
        }
    }

    pub(crate) fn validate(&self, config: &LogConfig, now_ms: i64) -> Result<ValidBatch<'a>> {
        self.finish(self.check(config, now_ms)?, config, now_ms)
    }

    fn body(&self) -> &'a [u8] {
        &self.bytes[HEADER_BYTES..]
    }

    fn check(&self, config: &LogConfig, now_ms: i64) -> Result<Findings> {
        self.check_header(config)?;
        let mut findings = Findings { max_timestamp_ms: NO_TIMESTAMP, is_numbered_in_order: true };
        let (mut count, mut bad_timestamp, mut errors) = (0, false, Vec::new());
        let mut longest_bytes = 0;
        let max_bytes = config.max_decompressed_batch_bytes;
        records::for_each_within(&self.header, self.body(), max_bytes, |index, record| {
            longest_bytes = longest_bytes.max(record.length);
            findings.max_timestamp_ms = findings.max_timestamp_ms.max(record.timestamp_ms);
            findings.is_numbered_in_order &= record.offset_delta == index;
            if let Some(fault) = self.fault_of(&record, config, now_ms) {
                count += 1;
                bad_timestamp |= !matches!(fault, RecordFault::NoKey);
                if errors.len() < MAX_RECORD_ERRORS {
                    errors.push((index, fault.to_string()));
                }
            }
            ControlFlow::Continue(())
        })?;
        let limit = config.max_decompressed_record_bytes;
        if longest_bytes > limit && self.header.compression()? != Compression::None {
            return Err(invalid(format!(
                "a record decompresses to {longest_bytes} bytes, above max.decompressed.message.bytes ({limit})"
            )));
        }
        if count > 0 {
            return Err(LogError::InvalidRecords { count, bad_timestamp, errors });
        }
        if self.header.is_transactional() && self.header.producer_id().is_none() {
            return Err(LogError::NoTransaction);
        }
        Ok(findings)
    }

    fn check_header(&self, config: &LogConfig) -> Result<()> {
        let header = &self.header;
        if header.base_offset() != 0 {
            return Err(invalid(format!("its base offset is {}, not 0", header.base_offset())));
        }
        let (bytes, limit) = (self.bytes.len(), config.max_message_bytes);
        if bytes > limit as usize {
            return Err(LogError::MessageTooLarge { bytes, limit });
        }
        if crc32_iscsi(&self.bytes[CRC_START..]) != header.crc() {
            return Err(LogError::CorruptBatch("its CRC does not match its content".into()));
        }
        header.compression()?;
        let (count, offsets) = (header.record_count(), header.last_offset() + 1);
        if count <= 0 || i64::from(count) != offsets {
            return Err(invalid(format!("it declares {count} records over {offsets} offsets")));
        }
        if header.is_control() {
            return Err(invalid("a client may not write control records"));
        }
        if header.producer_id().is_some() && header.base_sequence() < 0 {
            return Err(invalid("it has a producer id but a negative sequence"));
        }
        Ok(())
    }

    #[inline]
    fn fault_of(&self, record: &Record, config: &LogConfig, now_ms: i64) -> Option<RecordFault> {
        let timestamp_ms = record.timestamp_ms;
        if config.compact && !record.has_key {
            Some(RecordFault::NoKey)
        } else if config.timestamp_type == TimestampType::CreateTime && timestamp_ms != NO_TIMESTAMP
        {
            let min_ms = now_ms.saturating_sub(config.timestamp_before_max_ms);
            let max_ms = now_ms.saturating_add(config.timestamp_after_max_ms);
            (!(min_ms..=max_ms).contains(&timestamp_ms))
                .then_some(RecordFault::TimestampOutOfRange { timestamp_ms, min_ms, max_ms })
        } else {
            self.header.has_log_append_time().then_some(RecordFault::ClaimsLogAppendTime)
        }
    }

    fn finish(&self, found: Findings, config: &LogConfig, now_ms: i64) -> Result<ValidBatch<'a>> {
        let source = self.header.compression()?;
        let target = config.compression.unwrap_or(source);
        let body = if target == source && found.is_numbered_in_order {
            Cow::Borrowed(self.body())
        } else {
            let renumber = |offset, deltas| Some(Deltas { offset, ..deltas });
            Cow::Owned(rebuild(&self.header, self.body(), target, config, renumber)?)
        };
        // Old sarama sends -1 as the largest timestamp, so the header's is never trusted.
        let max_timestamp_ms = match config.timestamp_type {
            TimestampType::CreateTime => found.max_timestamp_ms,
            TimestampType::LogAppendTime => now_ms,
        };
        let mut header = self.header;
        header.set_compression(target);
        header.set_max_timestamp(config.timestamp_type, max_timestamp_ms);
        // Only compaction may start a tombstone's clock.
        header.set_delete_horizon(None);
        if header != self.header || matches!(body, Cow::Owned(_)) {
            header.seal(&body);
        }
        Ok(ValidBatch { header, body })
    }
}

#[derive(Debug, thiserror::Error)]
enum RecordFault {
    #[error("A compacted topic cannot accept a record without a key")]
    NoKey,
    #[error("Timestamp {timestamp_ms} is outside the allowed range [{min_ms}, {max_ms}]")]
    TimestampOutOfRange { timestamp_ms: i64, min_ms: i64, max_ms: i64 },
    #[error("A producer may not set the timestamp type to LogAppendTime")]
    ClaimsLogAppendTime,
}

/// The batch, of any format version, with which the bytes start, if all of it is there.
pub(super) fn first_batch(bytes: &[u8]) -> Result<Option<&[u8]>> {
    let Some(length) = bytes.get(LENGTH..).and_then(<[u8]>::first_chunk) else { return Ok(None) };
    let length = i32::from_be_bytes(*length);
    if length < MIN_LENGTH {
        return Err(LogError::CorruptBatch(format!("its length is {length}")));
    }
    if let Some(magic) = bytes.get(MAGIC_AT).filter(|magic| **magic > MAGIC) {
        return Err(LogError::CorruptBatch(format!("there is no format version {magic}")));
    }
    Ok(bytes.get(..LENGTH_START + length as usize))
}

fn invalid(reason: impl Into<String>) -> LogError {
    LogError::InvalidBatch(reason.into())
}
