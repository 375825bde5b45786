use std::sync::OnceLock;
use std::time::Instant;

use klamm_runtime::{Histogram, Snapshot};

use crate::frame::FETCH_API_KEY;
use crate::lane::Lane;

/// Above every key that Kafka has given out. Requests with other keys are not measured.
const API_KEYS: usize = 128;

/// The stages of a request, under Kafka's names.
#[derive(Clone, Default)]
pub struct Stages<Times> {
    /// From entering the request queue until a handler takes it.
    pub request_queue: Times,
    /// From then until the handler answers or parks it.
    pub local: Times,
    /// From being parked until it is answered.
    pub remote: Times,
    /// From entering the request queue until the socket has the whole answer.
    pub total: Times,
}

pub struct ApiTimes {
    pub api_key: i16,
    /// As in Kafka, Fetch is listed as a whole, and again for each kind of sender.
    pub sender: Option<&'static str>,
    pub stages: Stages<Snapshot>,
}

type Slot = OnceLock<Box<Stages<Histogram>>>;

pub struct RequestMetrics {
    by_api_key: [Slot; API_KEYS],
    follower_fetches: Slot,
}

#[derive(Clone, Copy)]
pub(crate) struct RequestTimes {
    api_key: i16,
    lane: Lane,
    enqueued: Instant,
    dequeued: Instant,
    pub(crate) locally_complete: Option<Instant>,
}

impl RequestTimes {
    pub(crate) fn enqueued_at(now: Instant, api_key: i16, lane: Lane) -> Self {
        Self { api_key, lane, enqueued: now, dequeued: now, locally_complete: None }
    }
}

impl Stages<Histogram> {
    fn snapshot(&self) -> Stages<Snapshot> {
        let (local, mut remote) = (self.local.snapshot(), self.remote.snapshot());
        // A request that was never parked is spared the cost of recording that.
        remote.pad_to(&local);
        let (request_queue, total) = (self.request_queue.snapshot(), self.total.snapshot());
        Stages { request_queue, local, remote, total }
    }
}

impl Stages<Snapshot> {
    fn plus(mut self, other: Self) -> Self {
        self.request_queue.add(&other.request_queue);
        self.local.add(&other.local);
        self.remote.add(&other.remote);
        self.total.add(&other.total);
        self
    }
}

impl Default for RequestMetrics {
    fn default() -> Self {
        Self { by_api_key: [const { OnceLock::new() }; API_KEYS], follower_fetches: Slot::new() }
    }
}

impl RequestMetrics {
    /// The APIs that have been requested.
    pub fn apis(&self) -> Vec<ApiTimes> {
        let mut apis = Vec::new();
        let mut list = |api_key, sender, stages: Option<_>| {
            apis.extend(stages.map(|stages| ApiTimes { api_key, sender, stages }));
        };
        for (api_key, slot) in (0..).zip(&self.by_api_key) {
            let mut stages = slot.get().map(|times| times.snapshot());
            if api_key == FETCH_API_KEY {
                let followers = self.follower_fetches.get().map(|times| times.snapshot());
                list(api_key, Some("Consumer"), stages.clone());
                list(api_key, Some("Follower"), followers.clone());
                stages = stages.into_iter().chain(followers).reduce(Stages::plus);
            }
            list(api_key, None, stages);
        }
        apis
    }

    /// As [`Histogram::mark`], for every stage of every API.
    pub fn mark(&self, kept: usize) {
        for api in self.by_api_key.iter().chain([&self.follower_fetches]).filter_map(Slot::get) {
            for stage in [&api.request_queue, &api.local, &api.remote, &api.total] {
                stage.mark(kept);
            }
        }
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
            if let Some(parked) = times.locally_complete {
                api.remote.record(now - parked);
            }
        }
    }

    pub(crate) fn record_sent(&self, times: &RequestTimes, now: Instant) {
        if let Some(api) = self.of(times) {
            api.total.record(now - times.enqueued);
        }
    }

    fn of(&self, times: &RequestTimes) -> Option<&Stages<Histogram>> {
        let slot = match (times.api_key, times.lane) {
            (FETCH_API_KEY, Lane::Brokers) => &self.follower_fetches,
            (api_key, _) => self.by_api_key.get(usize::try_from(api_key).ok()?)?,
        };
        Some(slot.get_or_init(Box::default))
    }
}
