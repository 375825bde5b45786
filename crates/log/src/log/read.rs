//! Turns an offset into a range of one segment file.

use std::ops::Range;
use std::sync::Arc;

use super::aborted::Aborting;
use super::slice::Cuts;
use super::state::{IndexPlace, SegmentEntry, State};
use super::{FileSlice, Log, Offsets};
use crate::batch::{Header, first_record_since};
use crate::error::{LogError, Result};
use crate::fs::File;
use crate::segment::{Aborted, Index, Landmark, ScanError, Scanner, Segment, Summary};

/// The offset at which a read stops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    LogEnd,
    HighWatermark,
    LastStable,
}

impl Isolation {
    fn stop_offset(self, offsets: &Offsets) -> i64 {
        match self {
            Self::LogEnd => offsets.log_end,
            Self::HighWatermark => offsets.high_watermark,
            Self::LastStable => offsets.last_stable,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct ReadOptions {
    pub leader_epoch: i32,
    pub offset: i64,
    pub max_bytes: u32,
    /// Whether a first batch above `max_bytes` is returned whole. Otherwise nothing is.
    pub min_one_batch: bool,
    pub isolation: Isolation,
}

#[derive(Debug)]
pub struct ReadResult {
    /// As they were when the slice was chosen.
    pub offsets: Offsets,
    /// Starts with the batch that holds the offset, or after compaction with a later one. As in
    /// Kafka, it may end inside a batch.
    pub slice: Option<FileSlice>,
    /// The slice reaches the end of its segment, and a later one has more that may be read.
    pub stopped_at_segment_end: bool,
    /// For `Isolation::LastStable`, those with records in the slice, and maybe a few later ones.
    pub aborted: Vec<Aborted>,
}

impl ReadResult {
    fn empty(offsets: Offsets) -> Self {
        Self { offsets, slice: None, stopped_at_segment_end: false, aborted: Vec::new() }
    }

    fn of(
        slice: Option<FileSlice>,
        segment: &Summary,
        offsets: Offsets,
        isolation: Isolation,
    ) -> Self {
        let stopped_at_segment_end = segment.next_offset < isolation.stop_offset(&offsets)
            && slice.as_ref().is_some_and(|slice| slice.range.end == segment.size);
        Self { offsets, slice, stopped_at_segment_end, aborted: Vec::new() }
    }
}

impl ReadOptions {
    /// The part of a segment to return, given the first batch and the last readable position.
    fn cut(&self, first_batch: Range<u32>, readable_end: u32) -> Option<Range<u32>> {
        let allowed_end = first_batch.start.saturating_add(self.max_bytes);
        let end = if self.min_one_batch { allowed_end.max(first_batch.end) } else { allowed_end };
        let end = end.min(readable_end);
        (end >= first_batch.end).then_some(first_batch.start..end)
    }
}

/// The segment that a read comes from.
struct Target<'a> {
    entry: &'a SegmentEntry,
    /// The offset at which the read must stop, if that lies inside the segment.
    stop_offset: Option<i64>,
}

/// What a read finds in one segment.
enum Found {
    Answer(ReadResult),
    /// Compaction has left it no record from the offset on, and the next has more to read.
    Nothing,
}

impl State {
    /// Checks a read. It has no target if there is nothing to return.
    fn target_of(&self, options: &ReadOptions) -> Result<Option<Target<'_>>> {
        self.check_leader(options.leader_epoch)?;
        let offset = options.offset;
        self.check_in_range(offset)?;
        let stop_offset = options.isolation.stop_offset(&self.offsets);
        if offset >= stop_offset || (options.max_bytes == 0 && !options.min_one_batch) {
            return Ok(None);
        }
        Ok(self.segments_from(offset).first().map(|entry| Target {
            entry,
            stop_offset: (stop_offset < entry.summary.next_offset).then_some(stop_offset),
        }))
    }
}

impl Log {
    /// Like `read`, without any I/O: it returns `None` unless the answer is an error, is empty, or
    /// lies in the recently written tail.
    pub fn try_read(&self, options: ReadOptions) -> Option<Result<ReadResult>> {
        if self.disk.open_files.is_overfull() {
            return None;
        }
        self.read_tail(&options).transpose()
    }

    fn read_tail(&self, options: &ReadOptions) -> Result<Option<ReadResult>> {
        let state = self.live_state()?;
        let offsets = state.offsets;
        let Some(Target { entry, stop_offset }) = state.target_of(options)? else {
            return Ok(Some(ReadResult::empty(offsets)));
        };
        let (size, now_ms) = (entry.summary.size, self.disk.clock.wall_ms());
        let batch_of = |offset| state.tail.find(offset, size, now_ms);
        let readable_end = stop_offset.map_or(Some(size), |stop| Some(batch_of(stop)?.start));
        let (Some(first_batch), Some(readable_end), Some(file)) =
            (batch_of(options.offset), readable_end, entry.segment.file_if_open())
        else {
            return Ok(None);
        };
        let (base_offset, range) =
            (entry.summary.base_offset, options.cut(first_batch, readable_end));
        let slice =
            range.map(|range| FileSlice { file, range, base_offset, cuts: state.cuts.clone() });
        let mut answer = ReadResult::of(slice, &entry.summary, offsets, options.isolation);
        // The tail is of the active segment, so no other has a later marker.
        if let (Isolation::LastStable, Some(_), IndexPlace::Memory(index)) =
            (options.isolation, &answer.slice, &entry.index)
        {
            index.collect_aborted(&(options.offset..offsets.last_stable), &mut answer.aborted);
        }
        Ok(Some(answer))
    }

    /// Finds the records from an offset on, within one segment, and brings them into the page
    /// cache, so that sending them does not wait for the disk. Damage stops the partition.
    /// While slices hold every file that may be open, a read of another finds nothing.
    pub fn read(&self, mut options: ReadOptions) -> Result<ReadResult> {
        loop {
            let state = self.live_state()?;
            let offsets = state.offsets;
            let Some(Target { entry, stop_offset }) = state.target_of(&options)? else {
                return Ok(ReadResult::empty(offsets));
            };
            let (segment, summary) = (Arc::clone(&entry.segment), entry.summary);
            let seen = (offsets, state.cuts.clone());
            let aborting = match options.isolation {
                Isolation::LastStable => state.aborting(options.offset..summary.next_offset),
                _ => Aborting::new(),
            };
            drop(state);

            let found = self.read_segment(&segment, &summary, stop_offset, seen, &options);
            match segment.unless_retired(found)? {
                Some(Found::Answer(answer)) if aborting.is_empty() => return Ok(answer),
                Some(Found::Answer(answer)) => {
                    let aborted = self.aborted_of(&answer, &segment, &summary, &aborting, &options);
                    // An index that was rebuilt after a compaction would not describe the slice.
                    if !segment.is_retired()
                        && let Some(aborted) = aborted?
                    {
                        return Ok(ReadResult { aborted, ..answer });
                    }
                }
                Some(Found::Nothing) => options.offset = summary.next_offset,
                None => {}
            }
        }
    }

    fn aborted_of(
        &self,
        answer: &ReadResult,
        segment: &Arc<Segment>,
        summary: &Summary,
        aborting: &Aborting,
        options: &ReadOptions,
    ) -> Result<Option<Vec<Aborted>>> {
        let Some(slice) = &answer.slice else { return Ok(Some(Vec::new())) };
        let beyond = |index: &Index| index.offset_beyond(summary.base_offset, slice.range.end);
        let end_offset = self.look_up(segment, summary, beyond)?.unwrap_or(summary.next_offset);
        self.collect_aborted(
            aborting,
            &(options.offset..end_offset.min(answer.offsets.last_stable)),
        )
    }

    fn read_segment(
        &self,
        segment: &Arc<Segment>,
        summary: &Summary,
        stop_offset: Option<i64>,
        (offsets, cuts): (Offsets, Cuts),
        options: &ReadOptions,
    ) -> Result<Found> {
        let (start, stop) = self.look_up(segment, summary, |index| {
            let before = |offset| index.before_offset(summary.base_offset, offset);
            (before(options.offset), stop_offset.map(|offset| (before(offset), offset)))
        })?;
        // Slices that readers have not sent yet must not take the descriptors that appends need.
        let descriptors = usize::from(segment.file_if_open().is_none());
        if !self.disk.open_files.make_room(descriptors) {
            return Ok(Found::Answer(ReadResult::empty(offsets)));
        }
        let file = segment.file(&self.disk)?;
        let find = || {
            let scanner = |from| Scanner::within(&*file, summary, from);
            let until = options.isolation.stop_offset(&offsets);
            let Some((position, first)) = first_batch(scanner(start), options, until)? else {
                return Ok(Found::Nothing);
            };
            let readable_end = match stop {
                Some((from, offset)) => scanner(from).seek(offset)?.0,
                None => summary.size,
            };
            let range = options.cut(position..position + first.size(), readable_end);
            if let Some(range) = &range {
                file.page_in(range.start.into()..range.end.into())
                    .map_err(ScanError::Unreadable)?;
                self.check_old(segment, summary, &*file, first.base_offset(), range)?;
            }
            let (file, base_offset) = (Arc::clone(&file), summary.base_offset);
            let slice = range.map(|range| FileSlice { file, range, base_offset, cuts });
            Ok(Found::Answer(ReadResult::of(slice, summary, offsets, options.isolation)))
        };
        find().map_err(|error| self.stop_at(segment, error))
    }

    /// Start-up does not scan below the recovery point, so those batches are checked when they are
    /// first served, and so are those that have lain for long. A consumer could not do it: a damaged
    /// base offset would make it skip records. And no other replica would take over.
    fn check_old(
        &self,
        segment: &Segment,
        summary: &Summary,
        file: &dyn File,
        base_offset: i64,
        range: &Range<u32>,
    ) -> Result<(), ScanError> {
        let now_ms = self.disk.clock.monotonic_ms();
        let unchecked_end = segment.trust.lock().unchecked_end(range, summary.size, now_ms);
        let Some(end) = unchecked_end else { return Ok(()) };
        let epochs = self.state.lock().epochs.clone();
        let start = Landmark::starting_with(base_offset, range.start);
        let mut scanner = Scanner::within(file, summary, start);
        while scanner.position() < end
            && let Some((position, header)) = scanner.next_checked()?
        {
            if epochs.contradict(&header) {
                return Err(ScanError::wrong_epoch(position));
            }
        }
        segment.trust.lock().note_checked(range.start..scanner.position());
        Ok(())
    }

    pub(super) fn stop_at(&self, segment: &Segment, error: ScanError) -> LogError {
        let damage = error.into_damage(&segment.path);
        if segment.is_retired() { damage } else { self.stop(damage) }
    }
}

/// The batch with which an answer starts, or `None` if that is in a later segment.
///
/// KafkaJS and old sarama advance only by the records that they get, so they would ask for ever
/// for a batch that compaction has left with none for them. A consumer is given such a batch only
/// if it is the last that it may read. A follower, which reads to the log end, needs them all.
fn first_batch(
    mut scanner: Scanner<'_>,
    options: &ReadOptions,
    stop_offset: i64,
) -> Result<Option<(u32, Header)>, ScanError> {
    let mut next = Some(scanner.seek(options.offset)?);
    while let Some((position, header)) = next
        && header.is_sparse()
        && options.isolation != Isolation::LogEnd
        && header.last_offset() + 1 < stop_offset
    {
        scanner.check_crc(position, &header)?;
        let body = scanner.body(position, &header)?;
        let record = first_record_since(&header, body, options.offset, i64::MIN);
        if record.map_err(|_| ScanError::malformed(position))?.is_some() {
            break;
        }
        next = scanner.next_header()?;
    }
    Ok(next)
}
