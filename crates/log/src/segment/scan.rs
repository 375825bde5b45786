//! Walks the batches of a segment file, trusting nothing that it reads.

use std::io;
use std::path::Path;
use std::sync::Arc;

use crc_fast::{CrcAlgorithm, Digest};

use super::{Index, Summary};
use crate::batch::{CRC_START, HEADER_BYTES, Header, Marker};
use crate::error::LogError;
use crate::fs::File;

/// Enough to find a batch from its index entry in one read, at the default index interval.
const HEADER_WINDOW_BYTES: u32 = 4096 + 2 * HEADER_BYTES as u32;
const BODY_WINDOW_BYTES: u32 = 256 << 10;

/// A position at which a batch starts, with an offset by which to recognise that batch.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Landmark {
    position: u32,
    offset: i64,
    is_last_offset: bool,
}

impl Landmark {
    pub(crate) fn starting_with(base_offset: i64, position: u32) -> Self {
        Self { position, offset: base_offset, is_last_offset: false }
    }

    pub(crate) fn ending_with(last_offset: i64, position: u32) -> Self {
        Self { position, offset: last_offset, is_last_offset: true }
    }

    pub(crate) fn or_later(self, other: Self) -> Self {
        if other.position > self.position { other } else { self }
    }

    /// A batch may start later than is due only if it ends below `gaps_until`.
    fn admits(&self, header: &Header, gaps_until: i64) -> bool {
        let (base_offset, last_offset) = (header.base_offset(), header.last_offset());
        if self.is_last_offset {
            return last_offset == self.offset;
        }
        base_offset == self.offset
            || (base_offset > self.offset && (base_offset..gaps_until).contains(&last_offset))
    }
}

#[derive(Debug)]
pub(crate) enum ScanError {
    Unreadable(io::Error),
    BadBatch { position: u32, fault: &'static str },
}

impl ScanError {
    pub(crate) fn malformed(position: u32) -> Self {
        Self::BadBatch { position, fault: "has malformed records" }
    }

    pub(crate) fn wrong_epoch(position: u32) -> Self {
        Self::BadBatch { position, fault: "has a wrong leader epoch" }
    }

    pub(crate) fn into_damage(self, path: &Path) -> LogError {
        match self {
            Self::Unreadable(cause) => LogError::damaged(path, format!("a read failed: {cause}")),
            Self::BadBatch { position, fault } => {
                LogError::damaged(path, format!("the batch at byte {position} {fault}"))
            }
        }
    }
}

pub(crate) struct Scanner<'a> {
    file: &'a dyn File,
    next: Landmark,
    end: u32,
    gaps_until: i64,
    window: Vec<u8>,
    window_start: u32,
}

impl<'a> Scanner<'a> {
    /// Scans bytes of which nothing is known but the offset below which there may be gaps.
    pub(crate) fn new(file: &'a dyn File, from: Landmark, end: u32, gaps_until: i64) -> Self {
        Self { file, next: from, end, gaps_until, window: Vec::new(), window_start: 0 }
    }

    pub(crate) fn within(file: &'a dyn File, segment: &Summary, from: Landmark) -> Self {
        let gaps_until = if segment.has_gaps() { segment.next_offset } else { 0 };
        Self::new(file, from, segment.size, gaps_until)
    }

    /// Where the next batch starts.
    pub(crate) fn position(&self) -> u32 {
        self.next.position
    }

    /// The next batch's position and header. Its records are not read.
    pub(crate) fn next_header(&mut self) -> Result<Option<(u32, Header)>, ScanError> {
        let position = self.next.position;
        let bad = |fault| Err(ScanError::BadBatch { position, fault });
        if position >= self.end {
            return Ok(None);
        }
        let bytes = self.bytes_at(position, HEADER_BYTES, HEADER_WINDOW_BYTES)?;
        let Some(header) = bytes.first_chunk().copied().map(Header) else {
            return bad("is cut short");
        };
        if !header.is_well_formed() {
            return bad("has a malformed header");
        }
        if header.size() > self.end - position {
            return bad("is cut short");
        }
        // The CRC omits the base offset, so only this shows a damaged one.
        if !self.next.admits(&header, self.gaps_until) {
            return bad("does not have the offset that is due");
        }
        self.next = Landmark::starting_with(header.last_offset() + 1, position + header.size());
        Ok(Some((position, header)))
    }

    /// Like `next_header`, but also reads the records and checks their CRC.
    pub(crate) fn next_checked(&mut self) -> Result<Option<(u32, Header)>, ScanError> {
        let Some((position, header)) = self.next_header()? else { return Ok(None) };
        self.check_crc(position, &header)?;
        Ok(Some((position, header)))
    }

    /// The first batch that ends at or after an offset.
    pub(crate) fn seek(&mut self, offset: i64) -> Result<(u32, Header), ScanError> {
        while let Some((position, header)) = self.next_header()? {
            if header.last_offset() >= offset {
                return Ok((position, header));
            }
        }
        Err(ScanError::BadBatch { position: self.end, fault: "is missing" })
    }

    /// The records of a batch whose CRC is checked, and whose length can therefore be trusted.
    pub(crate) fn body(&mut self, position: u32, header: &Header) -> Result<&[u8], ScanError> {
        let length = header.size() as usize - HEADER_BYTES;
        Ok(&self.bytes_at(position + HEADER_BYTES as u32, length, length as u32)?[..length])
    }

    /// What a batch says if it is a marker. Other batches' records are not read.
    pub(crate) fn marker(
        &mut self,
        position: u32,
        header: &Header,
    ) -> Result<Option<Marker>, ScanError> {
        if !header.is_control() {
            return Ok(None);
        }
        self.check_crc(position, header)?;
        Marker::of(header, self.body(position, header)?).map_err(|_| ScanError::malformed(position))
    }

    /// Indexes a whole segment's offsets and times anew, and checks it against what the log knows of it.
    pub(crate) fn rebuild_index(
        file: &dyn File,
        known: &Summary,
        interval_bytes: u32,
    ) -> Result<Arc<Index>, ScanError> {
        let start = Landmark::starting_with(known.base_offset, 0);
        let mut scanner = Scanner::within(file, known, start);
        let (mut summary, mut index) = (Summary::empty(known.base_offset), Arc::default());
        while let Some((_, header)) = scanner.next_checked()? {
            summary.extend(&header, &mut index, interval_bytes);
        }
        summary.check_against(known)?;
        Ok(index)
    }

    pub(crate) fn check_crc(&mut self, position: u32, header: &Header) -> Result<(), ScanError> {
        let mut digest = Digest::new(CrcAlgorithm::Crc32Iscsi);
        let (mut at, end) = (position + CRC_START as u32, position + header.size());
        while at < end {
            let bytes = self.bytes_at(at, 1, BODY_WINDOW_BYTES)?;
            let length = bytes.len().min((end - at) as usize);
            digest.update(&bytes[..length]);
            at += length as u32;
        }
        if digest.finalize() as u32 != header.crc() {
            return Err(ScanError::BadBatch { position, fault: "fails its CRC" });
        }
        Ok(())
    }

    /// The bytes from a position on: at least `wanted` of them, unless the scan ends sooner.
    fn bytes_at(&mut self, at: u32, wanted: usize, read_bytes: u32) -> Result<&[u8], ScanError> {
        let skipped = at.checked_sub(self.window_start).map(|bytes| bytes as usize);
        if let Some(skipped) = skipped.filter(|skipped| skipped + wanted <= self.window.len()) {
            return Ok(&self.window[skipped..]);
        }
        self.window.resize(read_bytes.min(self.end - at) as usize, 0);
        self.window_start = at;
        self.file.read_at(at.into(), &mut self.window).map_err(ScanError::Unreadable)?;
        Ok(&self.window)
    }
}
