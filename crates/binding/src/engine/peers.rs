//! Connections to other brokers, for `ts/native/peers.ts`.

use klamm_engine::{TakenEvent, for_each_response_part};
use klamm_net::{Closure, Dialer, PeerId};
use napi::Result;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use super::batch::{Batch, Entry, large_envelope};
use super::borrowed::{Float64Array, Uint8Array, part};
use super::{NativeEngine, js_error};

#[napi(object, object_from_js = false)]
pub struct PeerClosure {
    /// Every address refused the dial, so nothing listens there.
    pub refused: bool,
    pub message: String,
}

#[napi]
impl NativeEngine {
    /// Gives the connection's id.
    #[napi(catch_unwind)]
    pub fn connect_peer(&self, host: String, port: u16) -> i64 {
        self.with_dialer(|dialer| dialer.connect(host, port) as i64)
    }

    /// The first `length` of `bytes` are a request, with its size.
    #[napi(catch_unwind)]
    pub fn send_to_peer(&self, peer: i64, bytes: &[u8], length: u32) -> Result<()> {
        let request = part(bytes, 0..length as usize)?;
        self.with_dialer(|dialer| dialer.send(peer as PeerId, request));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn close_peer(&self, peer: i64) {
        self.with_dialer(|dialer| dialer.close(peer as PeerId));
    }

    /// Like `takeRequests`, but whatever room the I/O threads have.
    #[napi(catch_unwind)]
    pub fn take_responses(&self, arena: Uint8Array, entries: Float64Array) -> Result<u32> {
        self.with(|engine| {
            let mut batch = Batch::new(arena, entries)?;
            engine.peers.take(batch.max_entries(), |peer, event| match event {
                TakenEvent::Opened => batch.add(Entry::Opened, 0, peer as u64),
                TakenEvent::Response { slot, api, frame } => {
                    batch.add_message(slot, peer as u64, |keep| {
                        for_each_response_part(frame, api, keep)
                    });
                }
                TakenEvent::Closed { slot } => batch.add(Entry::Disconnected, slot, peer as u64),
            });
            Ok(batch.count as u32)
        })
    }

    #[napi(catch_unwind)]
    pub fn copy_response_envelope(&self, slot: u32) -> Result<Buffer> {
        self.with(|engine| {
            let (frame, api) = engine.peers.response(slot as usize).map_err(js_error)?;
            large_envelope(|keep| for_each_response_part(frame, api, keep))
        })
    }

    #[napi(catch_unwind)]
    pub fn peer_closure(&self, slot: u32) -> Result<PeerClosure> {
        self.with(|engine| {
            let Closure { refused, message } =
                engine.peers.closure(slot as usize).map_err(js_error)?;
            Ok(PeerClosure { refused: *refused, message: message.clone() })
        })
    }

    /// Frees the bytes of the responses taken so far, except what an I/O thread has yet to append.
    #[napi(catch_unwind)]
    pub fn release_responses(&self) -> Result<()> {
        self.tell(|engine| engine.peers.release())
    }
}

impl NativeEngine {
    /// Does nothing once the engine has closed: work that outlives its broker just gets no answer.
    fn with_dialer<T: Default>(&self, call: impl FnOnce(&mut Dialer) -> T) -> T {
        let mut engine = self.engine.borrow_mut();
        engine.as_mut().map_or_else(T::default, |engine| call(&mut engine.peers.dialer))
    }
}
