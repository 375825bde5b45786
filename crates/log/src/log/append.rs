//! A leader's append: validate outside every lock, then check, write and publish under one.
//! Batches that come together share a write, which costs more than all else that a small one needs.

use std::borrow::Cow;
use std::io::IoSlice;
use std::sync::Arc;

use super::appender::Appender;
use super::state::{Maintenance, State};
use super::{Log, Offsets};
use crate::batch::{Batch, Header, ValidBatch};
use crate::error::{LogError, Result};
use crate::fs::File;
use crate::producers::{Author, Verified, continues};
use crate::segment::Segment;

/// Each takes two of a write's 1,024 parts, and is compared with those before it.
const MAX_BATCHES_PER_WRITE: usize = 64;
/// A rebuilt batch can be thousands of times its original, so no more wait for a write than this.
const MAX_REBUILT_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy)]
pub struct AppendOptions {
    pub leader_epoch: i32,
    /// False for Produce versions before 7.
    pub zstd_allowed: bool,
    /// What a batch needs in order to open a transaction.
    pub verified: Option<Verified>,
}

/// The records field of a Produce request, which holds one batch.
#[derive(Clone, Copy)]
pub struct Produced<'a> {
    pub records: &'a [u8],
    pub options: AppendOptions,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AppendInfo {
    pub base_offset: i64,
    pub last_offset: i64,
    /// -1 unless the log stamped the batch. As in Kafka, a duplicate gets the original's largest
    /// timestamp, whoever set it.
    pub log_append_time_ms: i64,
    pub offsets: Offsets,
    /// The end of the batches that were written with it, all of which have the same `sync_due`.
    pub write_end: i64,
    /// `flush.messages` is reached: the acknowledgement must wait for `Log::sync`.
    pub sync_due: bool,
    /// `Log::maintain` should run. This is not raised again until it has started.
    pub maintenance_due: bool,
}

/// What the append lock's holder has to do with a valid batch.
enum Step {
    AnswerDuplicate(AppendInfo),
    Write { file: Arc<dyn File>, position: u32 },
    Open { segment: Arc<Segment>, position: u32 },
    Roll,
}

/// A valid batch, with the leader epoch in which it is to be written.
pub(super) type Checked<'a> = Result<(ValidBatch<'a>, i32, Author)>;

impl Log {
    /// Validates and appends one batch. After an error nothing is stored, and a retry of a stored
    /// batch gets the original's offsets.
    pub fn append(&self, records: &[u8], options: AppendOptions) -> Result<AppendInfo> {
        self.append_all(&[Produced { records, options }]).remove(0)
    }

    /// Gives each batch the result that `append` would, in as few writes as it can.
    pub fn append_all<'a>(&self, batches: &[Produced<'a>]) -> Vec<Result<AppendInfo>> {
        let (config, now_ms) = (self.state.lock().config, self.disk.clock.wall_ms());
        let check = |&Produced { records, options }: &Produced<'a>| {
            let batch = Batch::parse(records, options.zstd_allowed)?.validate(&config, now_ms)?;
            Ok((batch, options.leader_epoch, Author::Client(options.verified)))
        };
        let mut results = Vec::with_capacity(batches.len());
        while results.len() < batches.len() {
            let (mut checked, mut rebuilt_bytes) = (Vec::<Checked<'_>>::new(), 0);
            for batch in &batches[results.len()..] {
                checked.push(check(batch));
                if let Some(Ok((ValidBatch { body: Cow::Owned(body), .. }, ..))) = checked.last() {
                    rebuilt_bytes += body.len();
                }
                if rebuilt_bytes >= MAX_REBUILT_BYTES {
                    break;
                }
            }
            results.extend(self.write_checked(
                &mut self.appender.lock(),
                &mut checked,
                now_ms,
                true,
            ));
        }
        results
    }

    /// Like `append_all`, for a thread that must not wait. It stops before a batch that would take
    /// more than a write to an open file, and gives only the results so far. It stops before a
    /// compressed batch too, unless `may_decompress` lets it check lz4 and snappy.
    pub fn try_append_all<'a>(
        &self,
        batches: &[Produced<'a>],
        may_decompress: bool,
    ) -> Vec<Result<AppendInfo>> {
        let (config, now_ms) = (self.state.lock().config, self.disk.clock.wall_ms());
        let check = |&Produced { records, options }: &Produced<'a>| {
            let batch = match Batch::parse(records, options.zstd_allowed) {
                Ok(batch) => batch.validate_cheaply(&config, now_ms, may_decompress)?,
                Err(error) => Err(error),
            };
            Some(batch.map(|batch| (batch, options.leader_epoch, Author::Client(options.verified))))
        };
        let mut checked = Vec::with_capacity(batches.len());
        checked.extend(batches.iter().map_while(check));
        let Some(mut appender) = self.appender.try_lock() else { return Vec::new() };
        self.write_checked(&mut appender, &mut checked, now_ms, false)
    }

    pub(super) fn write_checked(
        &self,
        appender: &mut Appender,
        checked: &mut [Checked<'_>],
        now_ms: i64,
        may_wait: bool,
    ) -> Vec<Result<AppendInfo>> {
        let mut results = Vec::with_capacity(checked.len());
        while let rest @ [_, ..] = &mut checked[results.len()..] {
            match self.write_next(appender, rest, now_ms, may_wait, &mut results) {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => results.push(Err(error)),
            }
        }
        results
    }

    /// Adds results for the first batch and those that share its write. An error is the first
    /// batch's alone. Returns false, having changed nothing, if it would have to wait.
    fn write_next(
        &self,
        appender: &mut Appender,
        batches: &mut [Checked<'_>],
        now_ms: i64,
        may_wait: bool,
        results: &mut Vec<Result<AppendInfo>>,
    ) -> Result<bool> {
        let (first, leader_epoch, author) = batches[0].as_mut().map_err(|error| error.clone())?;
        let step = self.plan(appender, &mut first.header, *leader_epoch, author, now_ms)?;
        if may_wait {
            self.disk.hold_reserve();
        }
        let is_quick =
            self.disk.holds_reserve() && !appender.producers.is_full(appender.share.limit());
        let (file, position) = match step {
            Step::AnswerDuplicate(info) => {
                results.push(Ok(info));
                return Ok(true);
            }
            Step::Write { file, position } if may_wait || is_quick => (file, position),
            Step::Open { segment, position } if may_wait => (segment.file(&self.disk)?, position),
            Step::Roll if may_wait => (self.roll(appender, first.header.base_offset(), now_ms)?, 0),
            _ => return Ok(false),
        };
        let count = self.extend_run(appender, batches, now_ms);
        let run = || batches[..count].iter().flatten();
        let mut parts = Vec::with_capacity(2 * count);
        for (ValidBatch { header, body }, ..) in run() {
            parts.extend([IoSlice::new(&header.0), IoSlice::new(body)]);
        }
        self.write_at_end(&*file, position, &mut parts)?;

        let written = || run().map(|(batch, _, author)| (batch.header, author.marker()));
        let state = &mut *self.publish(appender, written, now_ms);
        results.extend(run().map(|(ValidBatch { header, .. }, ..)| {
            let mut info = answer(state, header.base_offset(), header.last_offset());
            info.write_end = state.offsets.log_end;
            if header.has_log_append_time() {
                info.log_append_time_ms = header.max_timestamp_ms();
            }
            Ok(info)
        }));
        Ok(true)
    }

    /// The first batch has been planned. Places those behind it that need no decision of their
    /// own, and returns how many that makes in all.
    fn extend_run(&self, appender: &Appender, batches: &mut [Checked<'_>], now_ms: i64) -> usize {
        let [Ok((first, leader_epoch, Author::Client(_))), _, ..] = batches else { return 1 };
        let (leader_epoch, state) = (*leader_epoch, self.state.lock());
        let Some(mut summary) = state.segments.last().map(|active| active.summary) else {
            return 1;
        };
        let config = state.config;
        drop(state);
        summary.account_for(&first.header);

        let limit = batches
            .len()
            .min(MAX_BATCHES_PER_WRITE)
            .min(appender.producers.room(appender.share.limit()).max(1));
        for count in 1..limit {
            let (run, rest) = batches.split_at_mut(count);
            let Ok((ValidBatch { header, .. }, epoch, author)) = &mut rest[0] else { return count };
            let earlier = run.iter().flatten().map(|(batch, ..)| &batch.header);
            let is_new = header.producer_id().is_none_or(|id| {
                match earlier.rev().find(|earlier| earlier.producer_id() == Some(id)) {
                    Some(earlier) => continues(earlier, header),
                    None => {
                        let expired_until_ms = self.expired_until_ms(now_ms);
                        let Appender { producers, .. } = appender;
                        let open = &self.state.lock().transactions;
                        matches!(producers.check(header, author, open, expired_until_ms), Ok(None))
                    }
                }
            });
            header.place(summary.next_offset, leader_epoch);
            if *epoch != leader_epoch
                || !is_new
                || !appender.fits(&summary, &config, header, now_ms)
            {
                return count;
            }
            summary.account_for(header);
        }
        limit
    }

    /// Checks the leader epoch and the producer's state, and places the batch at the log end.
    fn plan(
        &self,
        appender: &Appender,
        header: &mut Header,
        leader_epoch: i32,
        author: &Author,
        now_ms: i64,
    ) -> Result<Step> {
        let mut state = self.live_state()?;
        state.check_leader(leader_epoch)?;
        let (bytes, limit) = (header.size(), state.config.segment_bytes);
        if u64::from(bytes) > limit {
            return Err(LogError::LargerThanSegment { bytes, limit });
        }
        let (open, expired_until_ms) = (&state.transactions, self.expired_until_ms(now_ms));
        if let Some(original) = appender.producers.check(header, author, open, expired_until_ms)? {
            let last_offset = original.base_offset + i64::from(original.last_offset_delta);
            let info = answer(&mut state, original.base_offset, last_offset);
            let log_append_time_ms = original.max_timestamp_ms;
            return Ok(Step::AnswerDuplicate(AppendInfo { log_append_time_ms, ..info }));
        }
        header.place(state.offsets.log_end, leader_epoch);
        let Some(active) = appender.segment_for(&state, header, now_ms) else {
            return Ok(Step::Roll);
        };
        let position = active.summary.size;
        Ok(match active.segment.file_if_open() {
            Some(file) => Step::Write { file, position },
            None => Step::Open { segment: Arc::clone(&active.segment), position },
        })
    }
}

pub(super) fn answer(state: &mut State, base_offset: i64, last_offset: i64) -> AppendInfo {
    let offsets = state.offsets;
    let unsynced_records = (offsets.log_end - offsets.synced) as u64;
    let maintenance_due = state.maintenance == Maintenance::Needed;
    if maintenance_due {
        state.maintenance = Maintenance::Requested;
    }
    AppendInfo {
        base_offset,
        last_offset,
        log_append_time_ms: -1,
        offsets,
        write_end: last_offset + 1,
        sync_due: last_offset >= offsets.synced && unsynced_records >= state.config.flush_messages,
        maintenance_due,
    }
}
