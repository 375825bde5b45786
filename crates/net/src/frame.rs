use std::mem;
use std::ops::Deref;
use std::sync::Arc;

use crate::capacity::Capacity;

pub const PRODUCE_API_KEY: i16 = 0;
pub(crate) const FETCH_API_KEY: i16 = 1;

/// A request or a response, without its size prefix. A request counts against
/// `queued.max.request.bytes` until dropped.
pub struct Frame {
    bytes: Vec<u8>,
    admitted_bytes: usize,
    capacity: Arc<Capacity>,
}

impl Frame {
    /// `bytes` must have been admitted to `capacity`.
    pub(crate) fn admitted(bytes: Vec<u8>, capacity: &Arc<Capacity>) -> Self {
        Self { admitted_bytes: bytes.len(), bytes, capacity: Arc::clone(capacity) }
    }

    pub(crate) fn of_response(bytes: Vec<u8>, capacity: &Arc<Capacity>) -> Self {
        Self { admitted_bytes: 0, bytes, capacity: Arc::clone(capacity) }
    }
}

/// The framer lets no request through that is too short for this.
pub(crate) fn api_key_of(request: &[u8]) -> i16 {
    i16::from_be_bytes([request[0], request[1]])
}

pub(crate) fn moves_records(request: &[u8]) -> bool {
    matches!(api_key_of(request), PRODUCE_API_KEY | FETCH_API_KEY)
}

impl Deref for Frame {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        let bytes = mem::take(&mut self.bytes);
        self.capacity.release_bytes(self.admitted_bytes);
        self.capacity.buffers.give_back(bytes);
    }
}
