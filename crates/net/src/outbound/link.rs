use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::wire::Wire;

/// A follower keeps one fetch unanswered, and the controller's clients a few requests.
const MAX_UNANSWERED_REQUESTS: usize = 4096;
/// The last request let in may pass it.
const MAX_UNSENT_BYTES: usize = 32 << 20;

/// What a request's header says of its response.
pub(super) struct Awaited {
    pub(super) api_key: i16,
    pub(super) version: i16,
    correlation_id: i32,
}

/// The sending half of a connection. Reading takes no part in its lock, so that a large response
/// does not hold up the handlers' thread.
#[derive(Default)]
pub(super) struct Link(Mutex<State>);

#[derive(Default)]
struct State {
    wire: Option<Arc<Wire>>,
    unsent: VecDeque<u8>,
    awaited: VecDeque<Awaited>,
    /// Once a request has been dropped, no later one may go out in its place.
    has_ended: bool,
}

impl Link {
    /// Fails with the reason why the connection must close.
    pub(super) fn send(&self, request: &[u8]) -> Result<(), String> {
        let mut state = self.0.lock();
        if state.has_ended {
            return Ok(());
        }
        state.send(request).inspect_err(|_| state.has_ended = true)
    }

    pub(super) fn open(&self, wire: Arc<Wire>) {
        self.0.lock().wire = Some(wire);
    }

    /// Writes what waits, until the socket is full.
    pub(super) fn flush(&self) -> io::Result<()> {
        let State { wire, unsent, .. } = &mut *self.0.lock();
        let Some(wire) = wire else { return Ok(()) };
        while !unsent.is_empty() {
            match wire.write(unsent.as_slices().0)? {
                0 => return Ok(()),
                written => drop(unsent.drain(..written)),
            }
        }
        unsent.shrink_to_fit();
        Ok(())
    }

    /// The request that `response` answers. The framer lets none through without a correlation id.
    pub(super) fn answered_by(&self, response: &[u8]) -> Result<Awaited, String> {
        let awaited = self.0.lock().awaited.pop_front().ok_or("it answered without being asked")?;
        let (sent, due) = (int32_at(response, 0), awaited.correlation_id);
        if sent != due {
            return Err(format!("its response has correlation id {sent} where {due} was due"));
        }
        Ok(awaited)
    }

    pub(super) fn end(&self) {
        *self.0.lock() = State { has_ended: true, ..State::default() };
    }
}

impl State {
    fn send(&mut self, request: &[u8]) -> Result<(), String> {
        if self.awaited.len() >= MAX_UNANSWERED_REQUESTS {
            return Err(format!("it has left {MAX_UNANSWERED_REQUESTS} requests unanswered"));
        }
        if self.unsent.len() >= MAX_UNSENT_BYTES {
            return Err(format!("it has left {} bytes of requests unread", self.unsent.len()));
        }
        let key_and_version = int32_at(request, 4);
        self.awaited.push_back(Awaited {
            api_key: (key_and_version >> 16) as i16,
            version: key_and_version as i16,
            correlation_id: int32_at(request, 8),
        });
        let written = match &self.wire {
            Some(wire) if self.unsent.is_empty() => {
                wire.write(request).map_err(|error| error.to_string())?
            }
            _ => 0,
        };
        self.unsent.extend(&request[written..]);
        Ok(())
    }
}

fn int32_at(bytes: &[u8], at: usize) -> i32 {
    i32::from_be_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}
