//! Opens a log that may be on disk: takes what lies below the recovery point from the checkpoint,
//! and scans what lies above it. A clean stop is no special case; it leaves nothing to scan.

use std::io::IoSlice;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::state::{IndexPlace, SegmentEntry};
use super::{Log, Offsets};
use crate::checkpoint::{Checkpoint, Loaded};
use crate::error::{Context, LogError, Result, unless_disk_full};
use crate::fs::{File, OpenMode, write_all};
use crate::producers::Producers;
use crate::segment::{INDEX_EXTENSIONS, Index, Landmark, ScanError, Scanner, Segment};

const COPY_BYTES: usize = 1 << 20;

/// What opening a log had to do, for the operator.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Recovery {
    /// How much was read and found whole above the recovery point.
    pub scanned_bytes: u64,
    /// How much followed the last whole batch, and was moved to `.cut` files.
    pub cut_bytes: u64,
    /// Where the folder of an earlier topic with this name has gone.
    pub set_aside: Option<PathBuf>,
}

impl Log {
    /// Loads the log's folder, if there is one. Afterwards the whole log is durable.
    pub(crate) fn recover(mut self) -> Result<Self> {
        let Some(names) = self.claim_folder()? else { return Ok(self) };
        self.appender.get_mut().has_folder = true;
        let mut base_offsets: Vec<_> =
            names.iter().filter_map(|n| Segment::parse_name(n)).collect();
        base_offsets.sort_unstable();

        let checkpoint = Checkpoint::load(&self.disk, &self.dir)?;
        // A corrupt checkpoint had a recovery point, and any fault may lie below that.
        let may_cut = !matches!(checkpoint, Loaded::Corrupt);
        match (checkpoint, base_offsets.first()) {
            (Loaded::Intact(checkpoint), _) => self.restore(checkpoint)?,
            (_, Some(&log_start)) => self.start_from_nothing(log_start),
            (Loaded::Missing, None) => return Ok(self),
            (Loaded::Corrupt, None) => {
                return Err(LogError::damaged(&self.dir, "it has no segment"));
            }
        }
        self.replay(&base_offsets, may_cut)?;
        unless_disk_full(self.checkpoint(&mut self.maintainer.lock()))?;
        Ok(self)
    }

    fn start_from_nothing(&mut self, log_start: i64) {
        let state = self.state.get_mut();
        state.offsets = offsets_of(log_start, log_start);
        state.segments.push(SegmentEntry::empty(Segment::new(&self.dir, log_start, 0), log_start));
        if log_start > 0 {
            self.appender.get_mut().producers = Producers::forgotten();
        }
    }

    fn restore(&mut self, checkpoint: Checkpoint) -> Result<()> {
        let (Some(&(first, _)), Some(&(active, stamp))) =
            (checkpoint.segments.first(), checkpoint.segments.last())
        else {
            return Err(LogError::damaged(&self.dir, "its checkpoint lists no segment"));
        };
        let state = self.state.get_mut();
        for (summary, stamp) in checkpoint.segments {
            let segment = Segment::new(&self.dir, summary.base_offset, summary.size);
            let reason = match self.disk.size(&segment.path)? {
                None => "it is missing".to_owned(),
                Some(size) if size < summary.size.into() => {
                    format!("it has {size} bytes, and {} were synced", summary.size)
                }
                Some(_) => {
                    state.segments.push(SegmentEntry {
                        segment,
                        summary,
                        index: IndexPlace::Disk(stamp),
                    });
                    continue;
                }
            };
            return Err(LogError::damaged(&segment.path, reason));
        }
        state.offsets = offsets_of(first.base_offset, active.next_offset);
        state.epochs = checkpoint.epochs;
        self.appender.get_mut().producers = checkpoint.producers;
        self.syncer.get_mut().linked_segment = Some(active.base_offset);

        let interval_bytes = state.config.index_interval_bytes;
        let entry = state.segments.last_mut().expect("the checkpoint lists a segment");
        let path = &entry.segment.path;
        let index = match Index::load(&self.disk, path, stamp)? {
            Some(index) => {
                self.maintainer.get_mut().checkpointed = Some(active);
                Arc::new(index)
            }
            None => {
                Scanner::rebuild_index(&*entry.segment.file(&self.disk)?, &active, interval_bytes)
                    .map_err(|error| error.into_damage(path))?
            }
        };
        entry.index = IndexPlace::Memory(index);
        Ok(())
    }

    /// Scans from the recovery point to the first fault, and cuts off what follows that.
    fn replay(&mut self, base_offsets: &[i64], may_cut: bool) -> Result<()> {
        let first = self.active().summary.base_offset;
        let mut later = &base_offsets[base_offsets.partition_point(|base| *base <= first)..];
        loop {
            let segment = Arc::clone(&self.active().segment);
            let file_size = self.disk.size(&segment.path)?.unwrap_or(0);
            let scanned = self.replay_active(&segment, file_size)?;
            let summary = self.active().summary;
            let fault = match (scanned, later) {
                (Err(error @ ScanError::Unreadable(_)), _) => {
                    return Err(error.into_damage(&segment.path));
                }
                (Err(fault), _) => fault,
                (Ok(()), []) => return Ok(()),
                (Ok(()), [base_offset, rest @ ..]) if *base_offset == summary.next_offset => {
                    let next = Segment::new(&self.dir, *base_offset, 0);
                    self.state.get_mut().segments.push(SegmentEntry::empty(next, *base_offset));
                    later = rest;
                    continue;
                }
                (Ok(()), _) => ScanError::BadBatch { position: summary.size, fault: "is missing" },
            };
            if !may_cut {
                return Err(fault.into_damage(&segment.path));
            }
            return self.cut(&segment, summary.size.into()..file_size, later);
        }
    }

    fn active(&mut self) -> &mut SegmentEntry {
        self.state.get_mut().segments.last_mut().expect("recovery starts from a segment")
    }

    /// The outer error is a file that cannot be opened; the inner one is what ended the scan.
    fn replay_active(&mut self, segment: &Segment, size: u64) -> Result<Result<(), ScanError>> {
        let known = self.active().summary;
        if size == u64::from(known.size) {
            return Ok(Ok(()));
        }
        let file = segment.file(&self.disk)?;
        let start = Landmark::starting_with(known.next_offset, known.size);
        Ok(self.replay_batches(Scanner::new(&*file, start, size.try_into().unwrap_or(u32::MAX))))
    }

    fn replay_batches(&mut self, mut scanner: Scanner<'_>) -> Result<(), ScanError> {
        let now_ms = self.disk.clock.wall_ms();
        let (state, appender) = (self.state.get_mut(), self.appender.get_mut());
        let active = state.segments.last_mut().expect("recovery starts from a segment");
        while let Some((position, header)) = scanner.next_checked()? {
            let (epoch, log_end) = (header.leader_epoch(), state.offsets.log_end);
            if epoch < state.epochs.latest_written(log_end).unwrap_or(0) {
                return Err(ScanError::BadBatch { position, fault: "has a wrong leader epoch" });
            }
            if !active.summary.can_address(header.size(), header.last_offset()) {
                return Err(ScanError::BadBatch { position, fault: "lies beyond any index" });
            }
            active.extend(&header, state.config.index_interval_bytes);
            state.epochs.assign(epoch, log_end);
            state.offsets.log_end = header.last_offset() + 1;
            appender.producers.record(&header, now_ms);
            self.recovery.scanned_bytes += u64::from(header.size());
        }
        Ok(())
    }

    /// Takes a bad tail and all later segments out of the log. The bytes are kept, because a torn
    /// write cannot be told from decay in records that were acknowledged.
    fn cut(&mut self, segment: &Segment, tail: Range<u64>, later: &[i64]) -> Result<()> {
        let now_ms = self.disk.clock.wall_ms();
        let kept_path = |path: &Path| path.with_extension(format!("{now_ms}.cut"));
        for base_offset in later.iter().rev() {
            let path = &Segment::new(&self.dir, *base_offset, 0).path;
            for extension in INDEX_EXTENSIONS {
                self.disk.remove(&path.with_extension(extension))?;
            }
            self.recovery.cut_bytes += self.disk.size(path)?.unwrap_or(0);
            self.disk.fs.rename(path, &kept_path(path)).context("rename", path)?;
        }
        if !tail.is_empty() {
            let (file, path) = (segment.file(&self.disk)?, &segment.path);
            unless_disk_full(self.copy(&*file, tail.clone(), &kept_path(path)))?;
            file.truncate(tail.start).context("truncate", path)?;
            self.disk.sync(&*file, path)?;
            self.recovery.cut_bytes += tail.end - tail.start;
        }
        self.disk.sync_dir(&self.dir)
    }

    fn copy(&self, from: &dyn File, range: Range<u64>, to: &Path) -> Result<()> {
        let copy = self.disk.open(to, OpenMode::Create)?;
        let mut buffer = vec![0; COPY_BYTES];
        for position in range.clone().step_by(COPY_BYTES) {
            let piece = &mut buffer[..COPY_BYTES.min((range.end - position) as usize)];
            from.read_at(position, piece)
                .and_then(|()| {
                    write_all(&*copy, position - range.start, &mut [IoSlice::new(piece)])
                })
                .context("copy a bad tail to", to)?;
        }
        self.disk.sync(&*copy, to)
    }
}

/// The high watermark is not stored: the leader's first calculation raises it.
fn offsets_of(log_start: i64, log_end: i64) -> Offsets {
    Offsets {
        log_start,
        log_end,
        high_watermark: log_start,
        last_stable: log_start,
        synced: log_end,
    }
}
