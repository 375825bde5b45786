//! A segment's offset, time and transaction indexes. Entries are kept as they are in Kafka's files.

use std::ops::Range;
use std::path::Path;

use crc_fast::crc32_iscsi;
use serde::{Deserialize, Serialize};

use super::aborted::AbortedIndex;
use super::{Aborted, Landmark};
use crate::disk::Disk;
use crate::error::Result;

pub(crate) const INDEX_EXTENSIONS: [&str; 3] = ["index", "timeindex", "txnindex"];
/// As in Kafka, this one has no file while it is empty.
const ABORTED_FILE: usize = 2;

/// A thinned index of a 1 GiB segment still has an entry for every 64 KiB.
const MAX_THINNED_ENTRIES: usize = 16 << 10;

/// The relative last offset of a batch, then its position.
type OffsetEntry = [u8; 8];
/// The largest timestamp so far, then the relative last offset of the first batch that holds it.
type TimeEntry = [u8; 12];

#[derive(Debug, Default, Clone)]
pub(crate) struct Index {
    offsets: Vec<OffsetEntry>,
    times: Vec<TimeEntry>,
    aborted: AbortedIndex,
}

/// The length and the CRC32C of each index file, for which Kafka's formats have no room. An index
/// only grows, so a stamp stays true of the file's start when a longer one is written over it.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct IndexStamp {
    files: [(u32, u32); 3],
    /// Where the earliest aborted transaction in the index begins.
    pub(crate) first_aborted_offset: Option<i64>,
}

impl IndexStamp {
    /// The size of the largest file.
    pub(crate) fn file_bytes(&self) -> u64 {
        self.files.iter().map(|(bytes, _)| *bytes).fold(0, u32::max).into()
    }
}

impl Index {
    pub(super) fn add_offset(&mut self, relative_offset: u32, position: u32) {
        self.offsets.push((u64::from(relative_offset) << 32 | u64::from(position)).to_be_bytes());
    }

    pub(super) fn add_time(&mut self, timestamp_ms: i64, relative_offset: u32) {
        if timestamp_ms > self.times.last().map_or(-1, timestamp_of) {
            let mut entry = TimeEntry::default();
            entry[..8].copy_from_slice(&timestamp_ms.to_be_bytes());
            entry[8..].copy_from_slice(&relative_offset.to_be_bytes());
            self.times.push(entry);
        }
    }

    pub(crate) fn add_aborted(&mut self, aborted: Aborted) {
        self.aborted.add(aborted);
    }

    /// Where the earliest aborted transaction in the index begins.
    pub(crate) fn first_aborted_offset(&self) -> Option<i64> {
        self.aborted.first_offset
    }

    /// Adds the aborted transactions that reach into a range of offsets.
    pub(crate) fn collect_aborted(&self, offsets: &Range<i64>, output: &mut Vec<Aborted>) {
        self.aborted.collect(offsets, output);
    }

    /// Takes the other's aborted transactions whose markers lie below an offset.
    pub(super) fn with_aborted_of(self, other: &Self, offset: i64) -> Self {
        Self { aborted: other.aborted.below(offset), ..self }
    }

    /// An offset above those of all batches that start before a position, if the index knows one.
    pub(crate) fn offset_beyond(&self, base_offset: i64, position: u32) -> Option<i64> {
        let next = self.offsets.partition_point(|entry| last_u32(entry) < position);
        self.offsets.get(next).map(|entry| base_offset + (i64::from_be_bytes(*entry) >> 32))
    }

    pub(super) fn last_position(&self) -> u32 {
        self.offsets.last().map_or(0, last_u32)
    }

    /// Whether a file has reached `segment.index.bytes`.
    pub(crate) fn is_full(&self, max_bytes: u64) -> bool {
        let next_offset_bytes = (self.offsets.len() + 1) * size_of::<OffsetEntry>();
        let next_time_bytes = (self.times.len() + 1) * size_of::<TimeEntry>();
        next_offset_bytes.max(next_time_bytes).max(self.aborted.bytes().len()) as u64 > max_bytes
    }

    /// Where to start a scan for the batch that holds an offset.
    pub(crate) fn before_offset(&self, base_offset: i64, offset: i64) -> Landmark {
        let offset_of = |entry: &OffsetEntry| base_offset + (i64::from_be_bytes(*entry) >> 32);
        let reached = self.offsets.partition_point(|entry| offset_of(entry) <= offset);
        match self.offsets[..reached].last() {
            Some(entry) => Landmark::ending_with(offset_of(entry), last_u32(entry)),
            None => Landmark::starting_with(base_offset, 0),
        }
    }

    /// Where to start a scan for the first record at or after a time.
    pub(crate) fn before_time(&self, base_offset: i64, timestamp_ms: i64) -> Landmark {
        let reached = self.times.partition_point(|entry| timestamp_of(entry) <= timestamp_ms);
        match self.times[..reached].last() {
            Some(entry) => {
                self.before_offset(base_offset, base_offset + i64::from(last_u32(entry)))
            }
            None => Landmark::starting_with(base_offset, 0),
        }
    }

    /// The offset and time indexes as they were at their last entry below an offset.
    pub(super) fn rewound(&self, relative_offset: u32) -> Self {
        let offset_of = |entry: &OffsetEntry| (u64::from_be_bytes(*entry) >> 32) as u32;
        let offsets =
            &self.offsets[..self.offsets.partition_point(|it| offset_of(it) < relative_offset)];
        let last = offsets.last().map(offset_of);
        let times = &self.times[..self.times.partition_point(|it| Some(last_u32(it)) <= last)];
        Self { offsets: offsets.to_vec(), times: times.to_vec(), ..Self::default() }
    }

    /// The largest timestamp up to the last entry, and its relative offset.
    pub(super) fn last_time(&self) -> Option<(i64, u32)> {
        self.times.last().map(|entry| (timestamp_of(entry), last_u32(entry)))
    }

    /// An index of bounded size that gives the same answers after a longer scan.
    pub(crate) fn thinned(&self) -> Self {
        fn thin<T: Copy>(entries: &[T]) -> Vec<T> {
            let step = entries.len().div_ceil(MAX_THINNED_ENTRIES).max(1);
            entries.iter().copied().step_by(step).collect()
        }
        Self {
            offsets: thin(&self.offsets),
            times: thin(&self.times),
            aborted: self.aborted.clone(),
        }
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.files().iter().map(|bytes| bytes.len()).sum::<usize>()
    }

    fn files(&self) -> [&[u8]; 3] {
        [self.offsets.as_flattened(), self.times.as_flattened(), self.aborted.bytes()]
    }

    pub(crate) fn stamp(&self) -> IndexStamp {
        let files = self.files().map(|bytes| (bytes.len() as u32, crc32_iscsi(bytes)));
        IndexStamp { files, first_aborted_offset: self.first_aborted_offset() }
    }

    /// Does not sync: a file that a power cut damages fails its stamp, and is rebuilt.
    pub(crate) fn save(&self, disk: &Disk, log_path: &Path) -> Result<()> {
        for (file, bytes) in self.files().into_iter().enumerate() {
            let path = log_path.with_extension(INDEX_EXTENSIONS[file]);
            if file != ABORTED_FILE || !bytes.is_empty() {
                disk.overwrite(&path, bytes)?;
            } else if disk.size(&path)?.is_some() {
                disk.remove(&path)?;
            }
        }
        Ok(())
    }

    /// Returns `None` if a file is missing or does not match the stamp.
    pub(crate) fn load(disk: &Disk, log_path: &Path, stamp: IndexStamp) -> Result<Option<Self>> {
        let read = |file: usize| {
            disk.read(&log_path.with_extension(INDEX_EXTENSIONS[file]), stamp.files[file].0.into())
        };
        let (Some(offsets), Some(times)) = (read(0)?, read(1)?) else { return Ok(None) };
        let aborted = stamp.first_aborted_offset.map_or(Ok(None), |_| read(ABORTED_FILE))?;
        let index = Self {
            offsets: offsets.as_chunks().0.to_vec(),
            times: times.as_chunks().0.to_vec(),
            aborted: AbortedIndex::from_bytes(&aborted.unwrap_or_default()),
        };
        Ok((index.stamp() == stamp).then_some(index))
    }
}

fn timestamp_of(entry: &TimeEntry) -> i64 {
    i64::from_be_bytes(std::array::from_fn(|index| entry[index]))
}

fn last_u32<const N: usize>(entry: &[u8; N]) -> u32 {
    u32::from_be_bytes(std::array::from_fn(|index| entry[N - 4 + index]))
}
