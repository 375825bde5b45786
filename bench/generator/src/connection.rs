//! One non-blocking connection with several requests in flight.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::schedule::Schedule;
use crate::stream::Stream;
use crate::wire::{Frame, Reader};

/// Above the 55 MiB that a broker puts in one Fetch answer by default.
const MAX_ANSWER_BYTES: usize = 64 << 20;
const INITIAL_INPUT_BYTES: usize = 16 << 10;

pub(crate) fn answer_size(prefix: [u8; 4]) -> Result<usize> {
    let size = u32::from_be_bytes(prefix) as usize;
    ensure!(size <= MAX_ANSWER_BYTES, "an answer of {size} bytes is above the limit");
    Ok(size)
}

/// What a connection asks, and how it checks the answers. Requests count up from 0.
pub(crate) trait Client: Send {
    /// Comes before the first byte of a request is sent, perhaps more than once.
    fn prepare(&mut self, _sequence: usize, _begun: Instant) {}
    fn is_finished(&self) -> bool {
        false
    }
    /// Whether it has one more request to send, even when the round is over.
    fn must_go_on(&self) -> bool {
        false
    }
    /// Gives the same frame for `sequence` until that is answered.
    fn request(&mut self, sequence: usize) -> &mut Frame;
    fn check(&mut self, sequence: usize, answer: Reader) -> Result<Moved>;
}

/// What one request wrote or read.
#[derive(Default)]
pub(crate) struct Moved {
    pub(crate) records: u64,
    pub(crate) bytes: u64,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) records: u64,
    pub(crate) bytes: u64,
    pub(crate) latencies_us: Vec<u32>,
}

pub(crate) struct Connection<C> {
    pub(crate) stream: Stream,
    pub(crate) schedule: Option<Schedule>,
    client: C,
    /// Requests written whole, and the bytes written of the next.
    sent: usize,
    partly_sent_bytes: usize,
    /// When each unanswered request was begun or, on a schedule, was due.
    in_flight: VecDeque<Instant>,
    input: Vec<u8>,
    input_bytes: usize,
}

impl<C: Client> Connection<C> {
    pub(crate) fn new(stream: Stream, client: C) -> Self {
        Self {
            stream,
            schedule: None,
            client,
            sent: 0,
            partly_sent_bytes: 0,
            in_flight: VecDeque::new(),
            input: vec![0; INITIAL_INPUT_BYTES],
            input_bytes: 0,
        }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.in_flight.is_empty() && self.schedule.is_none_or(|it| it.due(self.sent).is_none())
    }

    /// Finishes the request under way, then begins more until `max_in_flight` are unanswered.
    /// Each gets a write of its own, as from a real client: joining them would spare the broker
    /// wake-ups and reads.
    pub(crate) fn send(&mut self, max_in_flight: usize) -> Result<()> {
        self.stream.flush().context("could not send a request")?;
        let max_in_flight = max_in_flight.max(self.client.must_go_on().into());
        while self.partly_sent_bytes > 0 || self.in_flight.len() < max_in_flight {
            let mut begun = Instant::now();
            if self.partly_sent_bytes == 0 {
                match self.schedule.map(|it| it.due(self.sent)) {
                    Some(Some(due)) if due <= begun => begun = due,
                    None if !self.client.is_finished() => {}
                    _ => break,
                }
                self.client.prepare(self.sent, begun);
            }
            let frame = self.client.request(self.sent).stamp(self.sent as i32);
            let written = match self.stream.write(&frame[self.partly_sent_bytes..]) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                result => result.context("could not send a request")?,
            };
            if self.partly_sent_bytes == 0 {
                self.in_flight.push_back(begun);
            }
            self.partly_sent_bytes += written;
            if self.partly_sent_bytes == frame.len() {
                self.partly_sent_bytes = 0;
                self.sent += 1;
            }
        }
        Ok(())
    }

    /// Reads what has arrived and checks each whole answer.
    pub(crate) fn receive(&mut self, tally: &mut Tally) -> Result<()> {
        loop {
            match self.stream.read(&mut self.input[self.input_bytes..]) {
                Ok(0) => bail!("the broker closed a connection"),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                result => self.input_bytes += result.context("could not read an answer")?,
            }
            // A short read has emptied the socket, which saves the read that would only say so.
            let drained = self.input_bytes < self.input.len();
            self.check_answers(tally)?;
            if drained {
                return Ok(());
            }
        }
    }

    fn check_answers(&mut self, tally: &mut Tally) -> Result<()> {
        let now = Instant::now();
        let mut start = 0;
        while let Some((prefix, rest)) = self.input[start..self.input_bytes].split_first_chunk() {
            let size = answer_size(*prefix)?;
            let Some(answer) = rest.get(..size) else {
                self.input.resize(self.input.len().max(size + INITIAL_INPUT_BYTES), 0);
                break;
            };
            let begun_requests = self.sent + usize::from(self.partly_sent_bytes > 0);
            let sequence = begun_requests - self.in_flight.len();
            let begun = self.in_flight.pop_front().context("an answer came to no request")?;
            let moved = self.client.check(sequence, Reader::answer(answer, sequence as i32)?)?;
            tally.records += moved.records;
            tally.bytes += moved.bytes;
            tally.latencies_us.push((now - begun).as_micros() as u32);
            start += 4 + size;
        }
        if start > 0 {
            self.input.copy_within(start..self.input_bytes, 0);
            self.input_bytes -= start;
        }
        Ok(())
    }
}
