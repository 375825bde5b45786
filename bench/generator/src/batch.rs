//! Record batches of format 2.

use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use crc_fast::{CrcAlgorithm, checksum};

use crate::wire::{Reader, Writer};

/// The base offset and the length, which the length does not count.
const LOG_OVERHEAD_BYTES: usize = 12;
/// The leader epoch, the magic byte and the CRC, which the length counts and the CRC does not.
const UNCHECKED_BYTES: usize = 9;
const CHECKED_START: usize = LOG_OVERHEAD_BYTES + UNCHECKED_BYTES;
/// Where the first timestamp begins, after the attributes and last offset delta. The largest follows.
const TIMESTAMPS_START: usize = CHECKED_START + 6;
const PRODUCER_START: usize = TIMESTAMPS_START + 16;
const TRANSACTIONAL: i16 = 0x10;
pub(crate) const STAMP_BYTES: usize = 8;

/// One moment by both clocks. Stamps count from it, so every batch is made after it is set.
static ORIGIN: LazyLock<(Instant, Duration)> = LazyLock::new(|| {
    (Instant::now(), SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default())
});

fn crc32c(bytes: &[u8]) -> u32 {
    checksum(CrcAlgorithm::Crc32Iscsi, bytes) as u32
}

/// An uncompressed batch of random values with no keys, from a producer without an id.
pub(crate) fn random(records: usize, record_bytes: usize) -> Vec<u8> {
    let now_ms = ORIGIN.1.as_millis();
    let mut checked = Writer::default();
    checked.int16(0).int32(records as i32 - 1); // attributes, last offset delta
    checked.int64(now_ms as i64).int64(now_ms as i64); // first and largest timestamp
    checked.int64(-1).int16(-1).int32(-1); // producer id, epoch, sequence
    checked.int32(records as i32);
    let mut value = vec![0; record_bytes];
    for offset_delta in 0..records {
        fastrand::fill(&mut value);
        let mut record = Writer::default();
        record.int8(0).varint(0).varint(offset_delta as i64); // after attributes and time delta
        record.varint(-1).varint(record_bytes as i64).raw(&value).varint(0); // key, value, headers
        checked.varint(record.bytes.len() as i64).raw(&record.bytes);
    }
    let mut batch = Writer::default();
    batch.int64(0).int32((UNCHECKED_BYTES + checked.bytes.len()) as i32);
    batch.int32(-1).int8(2).int32(crc32c(&checked.bytes) as i32).raw(&checked.bytes);
    batch.bytes
}

/// Writes `time` into the timestamps, and in microseconds over the end of the last value.
pub(crate) fn stamp(batch: &mut [u8], time: Instant) {
    let elapsed = time - ORIGIN.0;
    let timestamp = ((ORIGIN.1 + elapsed).as_millis() as i64).to_be_bytes();
    batch[TIMESTAMPS_START..][..16].copy_from_slice([timestamp; 2].as_flattened());
    let value_end = batch.len() - 1; // before the count of headers
    batch[value_end - STAMP_BYTES..value_end]
        .copy_from_slice(&(elapsed.as_micros() as u64).to_be_bytes());
    seal(batch);
}

/// Makes it the first batch of a producer's epoch, in a transaction.
pub(crate) fn begin_transaction(batch: &mut [u8], producer_id: i64, epoch: i16) {
    let mut producer = Writer::default();
    producer.int64(producer_id).int16(epoch).int32(0);
    batch[PRODUCER_START..][..producer.bytes.len()].copy_from_slice(&producer.bytes);
    batch[CHECKED_START..][..2].copy_from_slice(&TRANSACTIONAL.to_be_bytes());
    seal(batch);
}

fn seal(batch: &mut [u8]) {
    let crc = crc32c(&batch[CHECKED_START..]);
    batch[CHECKED_START - 4..CHECKED_START].copy_from_slice(&crc.to_be_bytes());
}

/// The time that [`stamp`] wrote.
pub(crate) fn stamped_time(batch: &[u8]) -> Result<Instant> {
    let stamp = batch.split_last().and_then(|(_headers, rest)| rest.last_chunk());
    let micros = u64::from_be_bytes(*stamp.context("a batch has no stamp")?);
    ORIGIN.0.checked_add(Duration::from_micros(micros)).context("a batch has a wrong stamp")
}

/// Checks that fetched batches follow on from `offset` and match their CRCs, and gives the offset
/// after the last whole one. A broker may cut the last batch short at the byte limit.
pub(crate) fn check_fetched(
    mut batches: &[u8],
    mut offset: i64,
    mut each_batch: impl FnMut(&[u8]) -> Result<()>,
) -> Result<i64> {
    while let Some(overhead) = batches.split_off(..LOG_OVERHEAD_BYTES) {
        let mut overhead = Reader::new(overhead);
        let base_offset = overhead.int64()?;
        ensure!(base_offset == offset, "fetched offset {base_offset} where {offset} was due");
        let Some(batch) = batches.split_off(..usize::try_from(overhead.int32()?)?) else { break };
        let mut header = Reader::new(batch);
        header.take(5)?; // leader epoch, magic
        let crc = header.int32()? as u32;
        ensure!(crc == crc32c(&batch[UNCHECKED_BYTES..]), "the batch at {offset} fails its CRC");
        header.take(2)?; // attributes
        offset += i64::from(header.int32()?) + 1;
        each_batch(batch)?;
    }
    Ok(offset)
}
