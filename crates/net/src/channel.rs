use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use klamm_runtime::Doorbell;
use parking_lot::Mutex;

use crate::capacity::{Capacity, QueueLimits};
use crate::{Frame, RequestMetrics, Responder};

/// While the handlers are stalled, further notices are dropped.
const MAX_QUEUED_NOTICES: usize = 1000;

pub struct Request {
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
    pub(crate) capacity: Arc<Capacity>,
    pub metrics: RequestMetrics,
}

#[derive(Default)]
struct Queue {
    entries: VecDeque<Inbound>,
    notices: usize,
}

impl RequestChannel {
    pub fn new(limits: QueueLimits, doorbell: Arc<Doorbell>) -> Self {
        Self {
            queue: Mutex::default(),
            doorbell,
            capacity: Arc::new(Capacity::new(limits)),
            metrics: RequestMetrics::default(),
        }
    }

    pub fn queued_requests(&self) -> usize {
        self.capacity.queued_requests()
    }

    /// What counts against `queued.max.request.bytes`.
    pub fn held_bytes(&self) -> usize {
        self.capacity.held_bytes()
    }

    pub fn is_empty(&self) -> bool {
        self.queue.lock().entries.is_empty()
    }

    /// Moves up to `max` entries into `taken`, which must be empty.
    pub fn take(&self, max: usize, taken: &mut Vec<Inbound>) {
        {
            let mut queue = self.queue.lock();
            let count = max.min(queue.entries.len());
            taken.extend(queue.entries.drain(..count));
            if queue.notices > 0 {
                let notices = taken.iter().filter(|entry| matches!(entry, Inbound::Notice(_)));
                queue.notices -= notices.count();
            }
        }
        if taken.is_empty() {
            return;
        }
        let now = Instant::now();
        let mut requests = 0;
        for entry in taken {
            if let Inbound::Request(request) = entry {
                self.metrics.record_dequeue(&mut request.responder.times, now);
                requests += 1;
            }
        }
        self.capacity.release_places(requests);
    }

    /// Each request among `entries` must hold a place already.
    pub(crate) fn publish(&self, entries: &mut Vec<Inbound>) {
        if !entries.is_empty() {
            self.queue.lock().entries.extend(entries.drain(..));
            self.doorbell.ring();
        }
    }

    pub(crate) fn notify(&self, notice: Notice) {
        let mut queue = self.queue.lock();
        if queue.notices < MAX_QUEUED_NOTICES {
            queue.notices += 1;
            queue.entries.push_back(Inbound::Notice(notice));
            drop(queue);
            self.doorbell.ring();
        }
    }
}
