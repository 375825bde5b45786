//! A blocking connection, for one request at a time.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::connection::answer_size;
use crate::wire::{Frame, LIST_OFFSETS, METADATA, REQUEST_TIMEOUT_MS, Reader, TopicId, is_refusal};
use crate::{batch, produce};

pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_millis(REQUEST_TIMEOUT_MS as u64);
/// About 1% of the quickest start, and too seldom to take CPU from a slow one.
const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// UNKNOWN_TOPIC_OR_PARTITION, LEADER_NOT_AVAILABLE, NOT_LEADER_OR_FOLLOWER and UNKNOWN_TOPIC_ID.
const TOPIC_NOT_READY: [i16; 4] = [3, 5, 6, 100];
const LATEST_TIMESTAMP: i64 = -1;

/// Does what a new producer does, from before the broker listens, but without any back-off.
pub(crate) fn produce_first_record(address: &str, topic: &str, timeout: Duration) -> Result<()> {
    let deadline = Instant::now() + timeout;
    let mut admin = poll(deadline, || Admin::connect(address))?;
    admin.stream.set_read_timeout(Some(timeout))?;
    let topic_id = poll(deadline, || admin.look_up(topic, true))?;
    let request = produce::request(None, &topic_id, &[0], || batch::random(1, 100)).frame;
    poll(deadline, || produce::check_answer(admin.call(request.clone())?, &topic_id, &[0]))
}

/// Repeats `attempt` while the broker is not yet listening or the topic is not yet served.
fn poll<T>(deadline: Instant, attempt: impl FnMut() -> Result<T>) -> Result<T> {
    poll_while(deadline, is_too_early, attempt)
}

pub(crate) fn poll_while<T>(
    deadline: Instant,
    is_passing: impl Fn(&anyhow::Error) -> bool,
    mut attempt: impl FnMut() -> Result<T>,
) -> Result<T> {
    loop {
        match attempt() {
            Err(error) if is_passing(&error) && Instant::now() < deadline => sleep(POLL_INTERVAL),
            result => return result,
        }
    }
}

fn is_too_early(error: &anyhow::Error) -> bool {
    is_refusal(error, &TOPIC_NOT_READY)
        || error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::ConnectionRefused)
}

pub(crate) struct Admin {
    stream: TcpStream,
    correlation_id: i32,
    answer: Vec<u8>,
}

impl Admin {
    pub(crate) fn connect(address: &str) -> Result<Self> {
        let stream =
            TcpStream::connect(address).with_context(|| format!("no broker at {address}"))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(REQUEST_TIMEOUT))?;
        Ok(Self { stream, correlation_id: 0, answer: Vec::new() })
    }

    pub(crate) fn look_up(&mut self, topic: &str, auto_create: bool) -> Result<TopicId> {
        let mut answer = self.call(Frame::new(METADATA, |request| {
            request.length(1).raw(&TopicId::default()).sized(topic.as_bytes()).no_tags();
            request.int8(auto_create.into()).int8(0).no_tags();
        }))?;
        answer.int32()?; // throttle time
        for _broker in 0..answer.length()? {
            answer.int32()?; // id
            answer.sized()?; // host
            answer.int32()?; // port
            answer.sized()?; // rack
            answer.skip_tags()?;
        }
        answer.sized()?; // cluster id
        answer.int32()?; // controller id
        answer.expect_length(1, "topics")?;
        answer.no_error("Metadata")?;
        answer.sized()?; // name
        answer.fixed()
    }

    pub(crate) fn end_offsets(&mut self, topic: &str, partitions: usize) -> Result<Vec<i64>> {
        let mut answer = self.call(Frame::new(LIST_OFFSETS, |request| {
            request.int32(-1).int8(0); // replica id, isolation level
            request.length(1).sized(topic.as_bytes()).length(partitions);
            for partition in 0..partitions {
                request.int32(partition as i32).int32(-1).int64(LATEST_TIMESTAMP).no_tags();
            }
            request.no_tags().int32(REQUEST_TIMEOUT_MS).no_tags();
        }))?;
        answer.int32()?; // throttle time
        answer.expect_length(1, "topics")?;
        answer.sized()?; // name
        answer.expect_length(partitions, "partitions")?;
        let mut offsets = vec![0; partitions];
        for _ in 0..partitions {
            let partition = answer.int32()? as usize;
            answer.no_error("ListOffsets")?;
            answer.int64()?; // timestamp
            let offset = answer.int64()?;
            ensure!(offset >= 0, "a partition ends at offset {offset}");
            *offsets.get_mut(partition).context("an answer names another partition")? = offset;
            answer.int32()?; // leader epoch
            answer.skip_tags()?;
        }
        Ok(offsets)
    }

    pub(crate) fn sum_end_offsets(&mut self, topic: &str, partitions: usize) -> Result<u64> {
        Ok(self.end_offsets(topic, partitions)?.iter().sum::<i64>() as u64)
    }

    pub(crate) fn call(&mut self, mut request: Frame) -> Result<Reader<'_>> {
        self.correlation_id += 1;
        self.stream.write_all(request.stamp(self.correlation_id))?;
        let mut size = [0; 4];
        self.stream.read_exact(&mut size).context("the broker did not answer")?;
        self.answer.resize(answer_size(size)?, 0);
        self.stream.read_exact(&mut self.answer)?;
        Reader::answer(&self.answer, self.correlation_id)
    }
}
