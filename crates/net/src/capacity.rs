use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;

use crate::buffers::BufferPool;
use crate::lane::Lane;
use crate::mailbox::Mailbox;

/// Producers send about 1 MiB at most, unless told otherwise.
const MAX_POOLED_REQUEST_BYTES: usize = 2 << 20;
/// Requests up to that size may pass the byte limit by this part of it, all together, so that
/// a line of huge ones does not hold up ordinary producers.
const ORDINARY_EXCESS_DIVISOR: usize = 8;
/// Above the default of `replica.fetch.response.max.bytes`.
const MAX_POOLED_RESPONSE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub struct QueueLimits {
    /// `queued.max.requests`.
    pub max_requests: usize,
    /// `queued.max.request.bytes`. As in Kafka, the last request let in may pass it.
    pub max_bytes: usize,
}

/// The room left for requests, and the processors that wait for some.
pub(crate) struct Capacity {
    lane: Lane,
    limits: QueueLimits,
    queued_requests: AtomicUsize,
    /// Of requests that are queued, with a handler or with an I/O thread.
    admitted_bytes: AtomicUsize,
    /// Of large requests that are still arriving. These hold back other large requests only.
    arriving_bytes: AtomicUsize,
    /// The part of those that ordinary requests have taken beyond the limit.
    excess_bytes: AtomicUsize,
    /// One arriving request may pass the limit, or several halves could wait for each other.
    is_overdrawn: AtomicBool,
    /// Arriving requests that were last refused more bytes.
    stalled_requests: AtomicUsize,
    has_waiters: AtomicBool,
    waiters: Mutex<Vec<Arc<Mailbox>>>,
    pub(crate) buffers: BufferPool,
}

/// Bytes set aside for a large request while it arrives.
pub(crate) struct Reservation {
    capacity: Arc<Capacity>,
    pub(crate) bytes: usize,
    request_bytes: usize,
    is_excess: bool,
    may_overdraw: bool,
    is_stalled: bool,
}

impl Capacity {
    pub(crate) fn new(lane: Lane, limits: QueueLimits) -> Self {
        Self {
            lane,
            limits,
            queued_requests: AtomicUsize::new(0),
            admitted_bytes: AtomicUsize::new(0),
            arriving_bytes: AtomicUsize::new(0),
            excess_bytes: AtomicUsize::new(0),
            is_overdrawn: AtomicBool::new(false),
            stalled_requests: AtomicUsize::new(0),
            has_waiters: AtomicBool::new(false),
            waiters: Mutex::default(),
            buffers: BufferPool::new(MAX_POOLED_REQUEST_BYTES),
        }
    }

    /// Responses need only its buffers: there is one for each request that was sent, at most.
    pub(crate) fn for_responses() -> Self {
        let limits = QueueLimits { max_requests: usize::MAX, max_bytes: usize::MAX };
        let buffers = BufferPool::new(MAX_POOLED_RESPONSE_BYTES);
        Self { buffers, ..Self::new(Lane::Brokers, limits) }
    }

    pub(crate) fn queued_requests(&self) -> usize {
        self.queued_requests.load(SeqCst)
    }

    pub(crate) fn held_bytes(&self) -> usize {
        self.admitted_bytes.load(SeqCst) + self.arriving_bytes.load(SeqCst)
    }

    pub(crate) fn has_room(&self) -> bool {
        self.queued_requests() < self.limits.max_requests
            && self.admitted_bytes.load(SeqCst) < self.limits.max_bytes
    }

    /// Takes a place in the queue, and `bytes` until they are released.
    pub(crate) fn try_admit(&self, bytes: usize) -> bool {
        let take_place = |queued| (queued < self.limits.max_requests).then_some(queued + 1);
        let admitted = self.admitted_bytes.load(SeqCst) < self.limits.max_bytes
            && self.queued_requests.fetch_update(SeqCst, SeqCst, take_place).is_ok();
        if admitted {
            self.admitted_bytes.fetch_add(bytes, SeqCst);
        }
        admitted
    }

    pub(crate) fn release_places(&self, requests: usize) {
        self.queued_requests.fetch_sub(requests, SeqCst);
        self.wake_waiters();
    }

    pub(crate) fn release_bytes(&self, bytes: usize) {
        self.admitted_bytes.fetch_sub(bytes, SeqCst);
        self.wake_waiters();
    }

    /// Has `mailbox` told of the next release. Room may have come free just before this call, so
    /// the caller must try once more before it sleeps.
    pub(crate) fn notify_on_release(&self, mailbox: &Arc<Mailbox>) {
        let mut waiters = self.waiters.lock();
        waiters.push(Arc::clone(mailbox));
        self.has_waiters.store(true, SeqCst);
    }

    fn wake_waiters(&self) {
        if !self.has_waiters.load(SeqCst) || !self.has_room() {
            return;
        }
        let waiters = {
            let mut waiters = self.waiters.lock();
            self.has_waiters.store(false, SeqCst);
            mem::take(&mut *waiters)
        };
        for mailbox in waiters {
            mailbox.announce_room(self.lane);
        }
    }
}

impl Reservation {
    pub(crate) fn empty(capacity: &Arc<Capacity>, request_bytes: usize) -> Self {
        Self {
            capacity: Arc::clone(capacity),
            bytes: 0,
            request_bytes,
            is_excess: false,
            may_overdraw: false,
            is_stalled: false,
        }
    }

    /// Whether a request waits for bytes, of which those that are still arriving have the most.
    pub(crate) fn is_contested(&self) -> bool {
        let Capacity { stalled_requests, arriving_bytes, admitted_bytes, .. } = &*self.capacity;
        stalled_requests.load(SeqCst) > 0
            && arriving_bytes.load(SeqCst) >= admitted_bytes.load(SeqCst)
    }

    /// An ordinary request gets all of its bytes at once, so that none waits while it holds some.
    pub(crate) fn try_grow_to(&mut self, bytes: usize) -> bool {
        let is_ordinary = self.request_bytes <= MAX_POOLED_REQUEST_BYTES;
        let bytes = if is_ordinary { self.request_bytes } else { bytes };
        let (capacity, more) = (&self.capacity, bytes - self.bytes);
        let left = capacity.limits.max_bytes.saturating_sub(capacity.admitted_bytes.load(SeqCst));
        let add = |arriving| (arriving + more <= left).then_some(arriving + more);
        if capacity.arriving_bytes.fetch_update(SeqCst, SeqCst, add).is_err() {
            let max_excess = capacity.limits.max_bytes / ORDINARY_EXCESS_DIVISOR;
            let add = |excess| (excess + more <= max_excess).then_some(excess + more);
            self.is_excess =
                is_ordinary && capacity.excess_bytes.fetch_update(SeqCst, SeqCst, add).is_ok();
            self.may_overdraw =
                self.may_overdraw || (!self.is_excess && !capacity.is_overdrawn.swap(true, SeqCst));
            if !self.is_excess && !self.may_overdraw {
                self.set_stalled(true);
                return false;
            }
            capacity.arriving_bytes.fetch_add(more, SeqCst);
        }
        self.set_stalled(false);
        self.bytes = bytes;
        true
    }

    fn set_stalled(&mut self, is_stalled: bool) {
        match (mem::replace(&mut self.is_stalled, is_stalled), is_stalled) {
            (false, true) => self.capacity.stalled_requests.fetch_add(1, SeqCst),
            (true, false) => self.capacity.stalled_requests.fetch_sub(1, SeqCst),
            _ => return,
        };
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.set_stalled(false);
        if self.may_overdraw {
            self.capacity.is_overdrawn.store(false, SeqCst);
        }
        if self.is_excess {
            self.capacity.excess_bytes.fetch_sub(self.bytes, SeqCst);
        }
        self.capacity.arriving_bytes.fetch_sub(self.bytes, SeqCst);
        self.capacity.wake_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_requests_pass_huge_ones_that_have_taken_every_byte() {
        let limits = QueueLimits { max_requests: 1, max_bytes: 16 << 20 };
        let capacity = Arc::new(Capacity::new(Lane::Clients, limits));
        let reserve = |bytes| {
            let mut reservation = Reservation::empty(&capacity, bytes);
            reservation.try_grow_to(bytes).then_some(reservation)
        };
        let _huge = [(); 2].map(|()| reserve(16 << 20).unwrap());
        assert!(reserve(3 << 20).is_none());
        let ordinary = [(); 2].map(|()| reserve(1 << 20).unwrap());
        assert!(reserve(1 << 20).is_none());
        drop(ordinary);
        assert!(reserve(2 << 20).is_some());
        assert_eq!(capacity.held_bytes(), 32 << 20);
    }
}
