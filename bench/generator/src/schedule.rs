//! When the requests of a paced round are due.

use std::time::{Duration, Instant};

use crate::job::Round;

/// Every `step`th request of the round, from the `first`.
#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    start: Instant,
    interval: Duration,
    requests: usize,
    first: usize,
    step: usize,
}

impl Schedule {
    /// None unless the round is paced. Its limits fix the number of requests beforehand, so a slow
    /// broker gets them all, late.
    pub(crate) fn of(round: &Round, start: Instant) -> Option<Self> {
        let rate = round.shape.requests_per_second?.get();
        let request_bytes = round.shape.records_per_request() * round.shape.record_bytes;
        let in_time = round.duration_ms.saturating_mul(rate.into()) / 1000;
        let requests = in_time.min(round.max_bytes / request_bytes.max(1) as u64) as usize;
        let requests = requests.max(round.shape.connections.get());
        Some(Self { start, interval: Duration::from_secs(1) / rate, requests, first: 0, step: 1 })
    }

    /// Connections take the requests in turn.
    pub(crate) fn share(self, connection: usize, connections: usize) -> Self {
        Self { first: connection, step: connections, ..self }
    }

    /// None after the last.
    pub(crate) fn due(&self, sequence: usize) -> Option<Instant> {
        let number = self.first + sequence * self.step;
        (number < self.requests).then(|| self.start + self.interval * number as u32)
    }
}
