use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use klamm_runtime::Doorbell;
use parking_lot::Mutex;

use crate::capacity::{Capacity, QueueLimits};
use crate::fair_queue::FairQueue;
use crate::frame::moves_records;
use crate::lane::Lane;
use crate::{Frame, RequestMetrics, Responder};

/// While the handlers are stalled, further notices are dropped.
const MAX_QUEUED_NOTICES: usize = 1000;
/// The brokers' lane. Each of their connections has one request at a time, and it is taken at once.
const BROKER_LIMITS: QueueLimits = QueueLimits { max_requests: 64, max_bytes: 16 << 20 };

pub struct Request {
    pub(crate) lane: Lane,
    pub frame: Frame,
    pub responder: Responder,
}

/// Something for the operator's log.
#[derive(Debug, PartialEq)]
pub enum Notice {
    Closed { listener: usize, peer: SocketAddr, cause: String },
    NotAccepting { listener: usize, cause: String },
}

pub enum Inbound {
    Request(Request),
    /// The client has closed, but requests that it sent are still to come.
    HungUp {
        connection_id: u64,
    },
    /// Follows the last request of a connection that sent any.
    Disconnected {
        connection_id: u64,
    },
    Notice(Notice),
}

/// The one bounded queue between the processors and the handlers.
pub struct RequestChannel {
    queue: Mutex<Queue>,
    doorbell: Arc<Doorbell>,
    capacities: [Arc<Capacity>; 2],
    pub metrics: RequestMetrics,
}

#[derive(Default)]
struct Queue {
    /// The requests of the brokers' lane.
    urgent: VecDeque<Inbound>,
    entries: FairQueue<Inbound>,
    notices: usize,
}

impl RequestChannel {
    pub fn new(limits: QueueLimits, doorbell: Arc<Doorbell>) -> Self {
        Self {
            queue: Mutex::default(),
            doorbell,
            capacities: [
                Capacity::new(Lane::Brokers, BROKER_LIMITS),
                Capacity::new(Lane::Clients, limits),
            ]
            .map(Arc::new),
            metrics: RequestMetrics::default(),
        }
    }

    /// What counts against `queued.max.requests`.
    pub fn queued_requests(&self) -> usize {
        self.capacity(Lane::Clients).queued_requests()
    }

    /// What counts against `queued.max.request.bytes`.
    pub fn held_bytes(&self) -> usize {
        self.capacity(Lane::Clients).held_bytes()
    }

    /// Whether [`Self::take`] would give anything.
    pub fn has_entries(&self, room: usize) -> bool {
        let queue = self.queue.lock();
        !queue.urgent.is_empty() || (room > 0 && !queue.entries.is_empty())
    }

    /// Moves up to `max` entries into `taken`, which must be empty: first other brokers' requests,
    /// then up to `room` of the rest.
    pub fn take(&self, max: usize, room: usize, taken: &mut Vec<Inbound>) {
        let mut queue = self.queue.lock();
        if queue.urgent.is_empty() && queue.entries.is_empty() {
            return;
        }
        let now = Instant::now();
        let urgent = max.min(queue.urgent.len());
        taken.extend(queue.urgent.drain(..urgent));
        queue.entries.take(room.min(max - urgent), now, taken);
        if queue.notices > 0 {
            let notices = taken.iter().filter(|entry| matches!(entry, Inbound::Notice(_)));
            queue.notices -= notices.count();
        }
        drop(queue);
        let mut requests = [0; 2];
        for entry in taken {
            if let Inbound::Request(request) = entry {
                self.metrics.record_dequeue(&mut request.responder.times, now);
                requests[request.lane as usize] += 1;
            }
        }
        for (capacity, requests) in self.capacities.iter().zip(requests) {
            if requests > 0 {
                capacity.release_places(requests);
            }
        }
    }

    pub(crate) fn capacity(&self, lane: Lane) -> &Arc<Capacity> {
        &self.capacities[lane as usize]
    }

    /// Each request among `entries` must hold a place already.
    pub(crate) fn publish(&self, entries: &mut Vec<Inbound>) {
        if !entries.is_empty() {
            let mut queue = self.queue.lock();
            for entry in entries.drain(..) {
                match entry {
                    Inbound::Request(Request { lane: Lane::Brokers, .. }) => {
                        queue.urgent.push_back(entry);
                    }
                    Inbound::Request(Request { ref frame, .. }) => {
                        let moves_records = moves_records(frame);
                        queue.entries.push(entry, moves_records);
                    }
                    _ => queue.entries.push(entry, false),
                }
            }
            drop(queue);
            self.doorbell.ring();
        }
    }

    pub(crate) fn notify(&self, notice: Notice) {
        let mut queue = self.queue.lock();
        if queue.notices < MAX_QUEUED_NOTICES {
            queue.notices += 1;
            queue.entries.push(Inbound::Notice(notice), false);
            drop(queue);
            self.doorbell.ring();
        }
    }
}
