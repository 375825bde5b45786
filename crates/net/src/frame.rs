use std::mem;
use std::ops::Deref;
use std::sync::Arc;

use crate::capacity::Capacity;

pub const PRODUCE_API_KEY: i16 = 0;
pub(crate) const FETCH_API_KEY: i16 = 1;
const SASL_HANDSHAKE_API_KEY: i16 = 17;
const API_VERSIONS_API_KEY: i16 = 18;
const SASL_AUTHENTICATE_API_KEY: i16 = 36;

/// A request or a response, without its size prefix. A request counts against
/// `queued.max.request.bytes` until dropped.
pub struct Frame {
    bytes: Vec<u8>,
    admitted_bytes: usize,
    /// It may then be a bare SASL token, with no header.
    pub precedes_login: bool,
    capacity: Arc<Capacity>,
}

impl Frame {
    /// `bytes` must have been admitted to `capacity`.
    pub(crate) fn admitted(bytes: Vec<u8>, capacity: &Arc<Capacity>, precedes_login: bool) -> Self {
        Self { admitted_bytes: bytes.len(), bytes, precedes_login, capacity: Arc::clone(capacity) }
    }

    pub(crate) fn of_response(bytes: Vec<u8>, capacity: &Arc<Capacity>) -> Self {
        Self { admitted_bytes: 0, bytes, precedes_login: false, capacity: Arc::clone(capacity) }
    }
}

/// Gives -1 for a frame that is too short to have one, as only those read before a login can be.
pub(crate) fn api_key_of(request: &[u8]) -> i16 {
    request.first_chunk().map_or(-1, |&key| i16::from_be_bytes(key))
}

/// Whatever else comes before a login is taken for a token.
pub(crate) fn login_api_key_of(request: &[u8]) -> i16 {
    match api_key_of(request) {
        key @ (SASL_HANDSHAKE_API_KEY | API_VERSIONS_API_KEY) => key,
        _ => SASL_AUTHENTICATE_API_KEY,
    }
}

pub(crate) fn moves_records(request: &Frame) -> bool {
    !request.precedes_login && matches!(api_key_of(request), PRODUCE_API_KEY | FETCH_API_KEY)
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
