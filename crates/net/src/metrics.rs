use std::sync::OnceLock;
use std::time::Instant;

use klamm_runtime::Histogram;

/// Above every key that Kafka has given out. Requests with other keys are not measured.
const API_KEYS: usize = 128;

/// The stages of a request, under Kafka's names.
#[derive(Default)]
pub struct ApiTimes {
    /// From entering the request queue until a handler takes it.
    pub request_queue: Histogram,
    /// From then until the handler answers or parks it.
    pub local: Histogram,
    /// From entering the request queue until the socket has the whole answer.
    pub total: Histogram,
}

pub struct RequestMetrics {
    by_api_key: [OnceLock<Box<ApiTimes>>; API_KEYS],
}

#[derive(Clone, Copy)]
pub(crate) struct RequestTimes {
    pub(crate) api_key: i16,
    pub(crate) enqueued: Instant,
    pub(crate) dequeued: Instant,
    pub(crate) locally_complete: Option<Instant>,
}

impl RequestTimes {
    pub(crate) fn enqueued_at(now: Instant, api_key: i16) -> Self {
        Self { api_key, enqueued: now, dequeued: now, locally_complete: None }
    }
}

impl Default for RequestMetrics {
    fn default() -> Self {
        Self { by_api_key: [const { OnceLock::new() }; API_KEYS] }
    }
}

impl RequestMetrics {
    /// The APIs that have been requested, by key.
    pub fn apis(&self) -> impl Iterator<Item = (i16, &ApiTimes)> {
        (0..).zip(&self.by_api_key).filter_map(|(key, times)| Some((key, &**times.get()?)))
    }

    pub(crate) fn record_dequeue(&self, times: &mut RequestTimes, now: Instant) {
        times.dequeued = now;
        if let Some(api) = self.of(times) {
            api.request_queue.record(now - times.enqueued);
        }
    }

    pub(crate) fn record_reply(&self, times: &RequestTimes, now: Instant) {
        if let Some(api) = self.of(times) {
            api.local.record(times.locally_complete.unwrap_or(now) - times.dequeued);
        }
    }

    pub(crate) fn record_sent(&self, times: &RequestTimes, now: Instant) {
        if let Some(api) = self.of(times) {
            api.total.record(now - times.enqueued);
        }
    }

    fn of(&self, times: &RequestTimes) -> Option<&ApiTimes> {
        let slot = self.by_api_key.get(usize::try_from(times.api_key).ok()?)?;
        Some(slot.get_or_init(Box::default))
    }
}
