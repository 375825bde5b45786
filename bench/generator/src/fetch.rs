//! Consumers without fetch sessions.

use anyhow::{Context, Result, ensure};

use crate::admin::Admin;
use crate::connection::{Client, Moved};
use crate::job::{Report, Round};
use crate::wire::{FETCH, Frame, Reader, TopicId};
use crate::{batch, round};

// The Java consumer's defaults.
const MAX_WAIT_MS: i32 = 500;
const MIN_BYTES: i32 = 1;
const MAX_BYTES: i32 = 50 << 20;
const PARTITION_MAX_BYTES: i32 = 1 << 20;

/// Each consumer reads its partitions to the end and, unless it reads once, starts again.
pub(crate) fn run(address: &str, round: &Round) -> Result<Report> {
    ensure!(round.shape.in_flight.get() == 1, "a consumer has one Fetch in flight, not more");
    let topic_id = Admin::connect(address)?.look_up(&round.topic, false)?;
    let groups = round.shape.partition_groups()?;
    round::run(address, round, |connection| Rereader {
        consumer: Consumer::new(topic_id, &groups[connection % groups.len()], |_| 0),
        reads_once: round.reads_once,
        frame: None,
    })
}

struct Rereader {
    consumer: Consumer,
    reads_once: bool,
    frame: Option<Frame>,
}

impl Client for Rereader {
    fn is_finished(&self) -> bool {
        self.reads_once && self.consumer.positions.iter().all(|it| it.is_at_end)
    }

    fn request(&mut self, _sequence: usize) -> &mut Frame {
        self.frame.get_or_insert_with(|| self.consumer.request(MAX_WAIT_MS))
    }

    fn check(&mut self, _sequence: usize, answer: Reader) -> Result<Moved> {
        self.frame = None;
        let moved = self.consumer.advance(answer, |_| Ok(()))?;
        ensure!(moved.records > 0, "a Fetch brought no records");
        for position in &mut self.consumer.positions {
            if position.is_at_end && !self.reads_once {
                position.offset = 0;
            }
        }
        Ok(moved)
    }
}

struct Position {
    partition: i32,
    offset: i64,
    is_at_end: bool,
}

pub(crate) struct Consumer {
    topic_id: TopicId,
    positions: Vec<Position>,
}

impl Consumer {
    pub(crate) fn new(
        topic_id: TopicId,
        partitions: &[usize],
        offset_of: impl Fn(usize) -> i64,
    ) -> Self {
        let position = |&it: &usize| Position {
            partition: it as i32,
            offset: offset_of(it),
            is_at_end: false,
        };
        Self { topic_id, positions: partitions.iter().map(position).collect() }
    }

    /// Checks an answer, and moves past its batches.
    pub(crate) fn advance(
        &mut self,
        mut answer: Reader,
        mut each_batch: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Moved> {
        answer.int32()?; // throttle time
        answer.no_error("Fetch")?;
        answer.int32()?; // session id
        answer.expect_length(1, "topics")?;
        ensure!(answer.fixed()? == self.topic_id, "an answer names another topic");
        answer.expect_length(self.positions.len(), "partitions")?;
        let mut moved = Moved { records: 0, bytes: 0 };
        for _ in 0..self.positions.len() {
            let partition = answer.int32()?;
            let position = self.positions.iter_mut().find(|it| it.partition == partition);
            let position = position.with_context(|| format!("{partition} was not fetched"))?;
            answer.no_error("Fetch")?;
            let high_watermark = answer.int64()?;
            answer.take(16)?; // last stable offset, log start offset
            answer.expect_length(0, "aborted transactions")?;
            answer.int32()?; // preferred replica
            let batches = answer.sized()?;
            answer.skip_tags()?;

            let next_offset = batch::check_fetched(batches, position.offset, &mut each_batch)?;
            moved.records += u64::try_from(next_offset - position.offset)?;
            moved.bytes += batches.len() as u64;
            position.offset = next_offset;
            position.is_at_end = next_offset >= high_watermark;
        }
        Ok(moved)
    }

    pub(crate) fn request(&self, max_wait_ms: i32) -> Frame {
        let Self { topic_id, positions } = self;
        Frame::new(FETCH, |request| {
            request.int32(max_wait_ms).int32(MIN_BYTES).int32(MAX_BYTES);
            request.int8(0).int32(0).int32(-1); // isolation level, session id, session epoch
            request.length(1).raw(topic_id).length(positions.len());
            for position in positions {
                request.int32(position.partition).int32(-1).int64(position.offset); // any leader epoch
                request.int32(-1).int64(-1); // last fetched epoch, log start offset
                request.int32(PARTITION_MAX_BYTES).no_tags();
            }
            request.no_tags().length(0).sized(b"").no_tags(); // forgotten topics, rack
        })
    }
}
