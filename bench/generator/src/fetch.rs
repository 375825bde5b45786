//! Consumers without fetch sessions, which read their partitions to the end and start again.

use std::net::SocketAddr;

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

pub(crate) fn run(address: SocketAddr, round: &Round) -> Result<Report> {
    ensure!(round.shape.in_flight.get() == 1, "a consumer has one Fetch in flight, not more");
    let topic_id = Admin::connect(address)?.look_up(&round.topic, false)?;
    let groups = round.shape.partition_groups()?;
    round::run(address, round, |connection| {
        let partitions = &groups[connection % groups.len()];
        let positions = partitions.iter().map(|&it| Position { partition: it as i32, offset: 0 });
        Consumer { topic_id, positions: positions.collect(), frame: None }
    })
}

struct Position {
    partition: i32,
    offset: i64,
}

struct Consumer {
    topic_id: TopicId,
    positions: Vec<Position>,
    frame: Option<Frame>,
}

impl Client for Consumer {
    fn request(&mut self, _sequence: usize) -> &mut Frame {
        self.frame.get_or_insert_with(|| request(&self.topic_id, &self.positions))
    }

    fn check(&mut self, _sequence: usize, mut answer: Reader) -> Result<Moved> {
        self.frame = None;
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

            let next_offset = batch::check_fetched(batches, position.offset)?;
            moved.records += u64::try_from(next_offset - position.offset)?;
            moved.bytes += batches.len() as u64;
            position.offset = if next_offset < high_watermark { next_offset } else { 0 };
        }
        ensure!(moved.records > 0, "a Fetch brought no records");
        Ok(moved)
    }
}

fn request(topic_id: &TopicId, positions: &[Position]) -> Frame {
    Frame::new(FETCH, |request| {
        request.int32(MAX_WAIT_MS).int32(MIN_BYTES).int32(MAX_BYTES);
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
