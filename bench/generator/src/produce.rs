//! Producers with acks=all, which go round the partitions.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::admin::Admin;
use crate::connection::{Client, Moved};
use crate::job::{Report, Round};
use crate::wire::{Frame, PRODUCE, REQUEST_TIMEOUT_MS, Reader, TopicId};
use crate::{batch, round};

const ACKS_ALL: i16 = -1;

/// Fails unless the log has grown by exactly the records that were acknowledged.
pub(crate) fn run(address: &str, round: &Round) -> Result<Report> {
    let Round { topic, shape, .. } = round;
    let mut admin = Admin::connect(address)?;
    let topic_id = admin.look_up(topic, false)?;
    let groups = shape.partition_groups()?;
    let new_batch = || batch::random(shape.records_per_batch.get(), shape.record_bytes);
    let batches = shape.partitions_per_request.get();

    ensure!(
        !round.stamps || shape.record_bytes >= batch::STAMP_BYTES,
        "a record is too short for its stamp"
    );
    let mut sum_end_offsets = || admin.sum_end_offsets(topic, shape.partitions.get());

    let before = sum_end_offsets()?;
    let report = round::run(address, round, |connection| Producer {
        stamps: round.stamps,
        topic_id,
        groups: &groups,
        first_group: connection,
        requests: groups.iter().map(|group| request(None, &topic_id, group, new_batch)).collect(),
        records_per_request: shape.records_per_request() as u64,
        bytes_per_request: (batches * new_batch().len()) as u64,
    })?;
    let after = sum_end_offsets()?;
    ensure!(
        after == before + report.records,
        "{} records were acknowledged, but the log went from {before} to {after}",
        report.records,
    );
    Ok(report)
}

pub(crate) struct Request {
    pub(crate) frame: Frame,
    /// Where they lie in the frame.
    batches: Vec<Range<usize>>,
}

struct Producer<'a> {
    stamps: bool,
    topic_id: TopicId,
    groups: &'a [Vec<usize>],
    first_group: usize,
    /// One for each group.
    requests: Vec<Request>,
    records_per_request: u64,
    bytes_per_request: u64,
}

impl Producer<'_> {
    fn group_of(&self, sequence: usize) -> usize {
        (self.first_group + sequence) % self.groups.len()
    }
}

impl Client for Producer<'_> {
    fn prepare(&mut self, sequence: usize, begun: Instant) {
        if self.stamps {
            let group = self.group_of(sequence);
            let Request { frame, batches } = &mut self.requests[group];
            for range in batches {
                batch::stamp(&mut frame.bytes_mut()[range.clone()], begun);
            }
        }
    }

    fn request(&mut self, sequence: usize) -> &mut Frame {
        let group = self.group_of(sequence);
        &mut self.requests[group].frame
    }

    fn check(&mut self, sequence: usize, answer: Reader) -> Result<Moved> {
        check_answer(answer, &self.topic_id, &self.groups[self.group_of(sequence)])?;
        Ok(Moved { records: self.records_per_request, bytes: self.bytes_per_request })
    }
}

pub(crate) fn request(
    transactional_id: Option<&str>,
    topic_id: &TopicId,
    partitions: &[usize],
    new_batch: impl Fn() -> Vec<u8>,
) -> Request {
    let mut batches = Vec::new();
    let frame = Frame::new(PRODUCE, |request| {
        match transactional_id {
            Some(id) => request.sized(id.as_bytes()),
            None => request.null(),
        };
        request.int16(ACKS_ALL).int32(REQUEST_TIMEOUT_MS);
        request.length(1).raw(topic_id).length(partitions.len());
        for &partition in partitions {
            let batch = new_batch();
            let end = request.int32(partition as i32).sized(&batch).bytes.len();
            batches.push(end - batch.len()..end);
            request.no_tags();
        }
        request.no_tags().no_tags();
    });
    Request { frame, batches }
}

/// Kafka answers the partitions in any order.
pub(crate) fn check_answer(
    mut answer: Reader,
    topic_id: &TopicId,
    partitions: &[usize],
) -> Result<()> {
    answer.expect_length(1, "topics")?;
    ensure!(answer.fixed()? == *topic_id, "an answer names another topic");
    answer.expect_length(partitions.len(), "partitions")?;
    for _ in partitions {
        let partition = answer.int32()? as usize;
        ensure!(partitions.contains(&partition), "partition {partition} was not written to");
        answer.no_error("Produce")?;
        ensure!(answer.int64()? >= 0, "partition {partition} gave its batch no offset");
        answer.take(16)?; // log append time, log start offset
        answer.expect_length(0, "record errors")?;
        answer.sized()?; // error message
        answer.skip_tags()?;
    }
    Ok(())
}
