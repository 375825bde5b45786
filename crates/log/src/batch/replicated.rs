//! Checks the batches that a leader has sent. It has validated their records and applied its
//! limits, so nothing is decompressed and no size is refused.

use crc_fast::crc32_iscsi;

use super::{CRC_START, HEADER_BYTES, Header, MAGIC, Marker};
use crate::error::{LogError, Result};

/// Whole batches with true CRCs, whose offsets and epochs ascend.
#[derive(Clone, Copy)]
pub(crate) struct Replicated<'a> {
    pub(crate) bytes: &'a [u8],
    /// The end of the last batch that does not adjoin the one before it.
    pub(crate) gaps_until: Option<i64>,
}

impl<'a> Replicated<'a> {
    /// Leaves out a partial last batch, and all from the first batch of a later epoch: the sender
    /// was deposed, and its file rewritten, while it answered (KAFKA-18723).
    pub(crate) fn parse(records: &'a [u8], leader_epoch: i32) -> Result<Self> {
        let (mut size, mut gaps_until, mut previous) = (0, None, None::<(i64, i32)>);
        while let Some(header) = records[size..].first_chunk().copied().map(Header) {
            let (base_offset, epoch) = (header.base_offset(), header.leader_epoch());
            let corrupt = |fault| {
                Err(LogError::CorruptBatch(format!("the one at offset {base_offset} {fault}")))
            };
            if header.magic() > MAGIC {
                return Err(LogError::CorruptBatch(format!(
                    "the one at offset {base_offset} has format version {}, and this release \
                     reads {MAGIC}. If the leader runs a newer Klamm, upgrade this broker",
                    header.magic()
                )));
            }
            if !header.is_well_formed() || !(0..MAX_OFFSET).contains(&base_offset) || epoch < 0 {
                return corrupt("has a malformed header");
            }
            let Some(batch) = records[size..].get(..header.size() as usize) else { break };
            if epoch > leader_epoch {
                break;
            }
            if crc32_iscsi(&batch[CRC_START..]) != header.crc() {
                return corrupt("fails its CRC");
            }
            Marker::of(&header, &batch[HEADER_BYTES..])?;
            let next_offset = header.last_offset() + 1;
            if let Some((end, last_epoch)) = previous.replace((next_offset, epoch)) {
                header.check_follows(end, last_epoch)?;
                if base_offset > end {
                    gaps_until = Some(next_offset);
                }
            }
            size += batch.len();
        }
        Ok(Self { bytes: &records[..size], gaps_until })
    }

    pub(crate) fn headers(self) -> impl Iterator<Item = Header> {
        self.with_bodies().map(|(header, _)| header)
    }

    pub(crate) fn with_markers(self) -> impl Iterator<Item = (Header, Option<Marker>)> {
        // `parse` has refused a marker that cannot be decoded.
        self.with_bodies().map(|(header, body)| (header, Marker::of(&header, body).ok().flatten()))
    }

    fn with_bodies(self) -> impl Iterator<Item = (Header, &'a [u8])> {
        let mut rest = self.bytes;
        std::iter::from_fn(move || {
            let header = Header(*rest.first_chunk()?);
            Some((header, &rest.split_off(..header.size() as usize)?[HEADER_BYTES..]))
        })
    }

    /// `size` must lie between two batches.
    pub(crate) fn split_at(self, size: usize) -> (Self, Self) {
        let (first, rest) = self.bytes.split_at(size);
        (Self { bytes: first, ..self }, Self { bytes: rest, ..self })
    }
}

/// No log gets there, and no sum of offsets below it overflows.
const MAX_OFFSET: i64 = 1 << 62;

impl Header {
    pub(crate) fn is_well_formed(&self) -> bool {
        self.magic() == MAGIC
            && self.size() as usize >= HEADER_BYTES
            && self.last_offset_delta() >= 0
    }

    /// The CRC covers neither the base offset nor the epoch.
    pub(crate) fn check_follows(&self, end_offset: i64, last_epoch: i32) -> Result<()> {
        let (base_offset, epoch) = (self.base_offset(), self.leader_epoch());
        if base_offset < end_offset || epoch < last_epoch {
            return Err(LogError::InvalidBatch(format!(
                "it starts at offset {base_offset} in epoch {epoch}, after records up to offset \
                 {end_offset} in epoch {last_epoch}"
            )));
        }
        Ok(())
    }
}
