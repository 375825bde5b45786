//! Requests in and replies out, a batch to a call, in the layouts of `ts/native/request-queue.ts`
//! and `ts/native/reply-queue.ts`.

use klamm_engine::{Engine, Malformed, Taken, for_each_request_part};
use klamm_net::{Action, Frame, Notice, Responder, Response};
use napi::Result;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use super::batch::{Batch, Entry, large_envelope};
use super::borrowed::{Float64Array, Uint8Array, part};
use super::{NativeEngine, js_error};

const SEND: u32 = 0;
const NO_OP: u32 = 1;
const SEND_AND_CLOSE: u32 = 3;

#[napi(object, object_from_js = false)]
pub struct Peer {
    /// The index of its listener, in the order in which they were bound.
    pub listener: u32,
    pub host: String,
    pub port: u16,
    /// The client's, verified, in DER.
    pub certificate: Option<Buffer>,
}

/// A connection that was closed or, without a peer, a listener that cannot accept.
#[napi(object, object_from_js = false)]
pub struct NetworkNotice {
    pub listener: u32,
    pub peer: Option<String>,
    pub cause: String,
}

#[napi]
impl NativeEngine {
    /// Takes other brokers' requests, and as many more as the I/O threads have room for. Copies
    /// their envelopes into `arena`, describes each in `entries`, and gives the number of entries.
    /// `in_hand` requests have been taken before, and their appends have yet to be made.
    #[napi(catch_unwind)]
    pub fn take_requests(
        &self,
        arena: Uint8Array,
        entries: Float64Array,
        in_hand: u32,
    ) -> Result<u32> {
        self.with(|engine| {
            let (mut batch, room) =
                (Batch::new(arena, entries)?, engine.room().saturating_sub(in_hand as usize));
            // One entry is kept for the notices.
            engine.requests.take(batch.max_entries() - 1, room, |taken| match taken {
                Taken::Request { slot, connection_id, frame } => {
                    batch.add_message(slot, connection_id, |keep| walk_envelope(frame, keep));
                }
                Taken::HungUp { connection_id } => batch.add(Entry::HungUp, 0, connection_id),
                Taken::Disconnected { connection_id } => {
                    batch.add(Entry::Disconnected, 0, connection_id);
                }
            });
            if !engine.requests.notices.is_empty() {
                batch.add(Entry::Notices, 0, 0);
            }
            Ok(batch.count as u32)
        })
    }

    #[napi(catch_unwind)]
    pub fn copy_envelope(&self, slot: u32) -> Result<Buffer> {
        self.with(|engine| {
            let frame = engine.requests.frame(slot as usize).map_err(js_error)?;
            large_envelope(|keep| walk_envelope(frame, keep))
        })
    }

    #[napi(catch_unwind)]
    pub fn prioritize(&self, slot: u32) -> Result<()> {
        self.with_responder(slot, |it| it.prioritize())
    }

    #[napi(catch_unwind)]
    pub fn mark_logged_in(&self, slot: u32) -> Result<()> {
        self.with_responder(slot, |it| it.mark_logged_in())
    }

    #[napi(catch_unwind)]
    pub fn mute(&self, slot: u32, ms: f64) -> Result<()> {
        self.with(|engine| {
            let until_ms = engine.clock.monotonic_ms().saturating_add(ms.ceil() as u64);
            engine.requests.responder(slot as usize).map_err(js_error)?.mute_until(until_ms);
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn peer_of(&self, slot: u32) -> Result<Peer> {
        self.with_responder(slot, |responder| {
            let (listener, address) = (responder.listener() as u32, responder.peer());
            let certificate = responder.certificate().map(|der| der.to_vec().into());
            Peer { listener, host: address.ip().to_string(), port: address.port(), certificate }
        })
    }

    #[napi(catch_unwind)]
    pub fn take_notices(&self) -> Result<Vec<NetworkNotice>> {
        let convert = |notice| {
            let (listener, peer, cause) = match notice {
                Notice::Closed { listener, peer, cause } => {
                    (listener, Some(peer.to_string()), cause)
                }
                Notice::NotAccepting { listener, cause } => (listener, None, cause),
            };
            NetworkNotice { listener: listener as u32, peer, cause }
        };
        self.with(|engine| Ok(engine.requests.notices.drain(..).map(convert).collect()))
    }

    /// Gives the request's size.
    #[napi(catch_unwind)]
    pub fn hold_frame(&self, slot: u32) -> Result<u32> {
        self.with(|engine| Ok(engine.requests.hold_frame(slot as usize) as u32))
    }

    #[napi(catch_unwind)]
    pub fn end_hold(&self, slot: u32) -> Result<()> {
        self.tell(|engine| engine.requests.end_hold(slot as usize))
    }

    /// Frees the bytes of the requests taken so far, except those that are held and what an I/O
    /// thread has yet to append.
    #[napi(catch_unwind)]
    pub fn release_frames(&self) -> Result<()> {
        self.tell(|engine| engine.requests.release_frames())
    }

    #[napi(catch_unwind)]
    pub fn mark_locally_complete(&self, slot: u32) -> Result<()> {
        self.with_responder(slot, |it| it.mark_locally_complete())
    }

    /// Each reply in the first `length` of `fields` is: slot, action, start and end in `arena`, a
    /// count of file ranges, and for each of those its place in `arena` and its number.
    #[napi(catch_unwind)]
    pub fn send_replies(&self, arena: &[u8], fields: &[u32], length: u32) -> Result<()> {
        self.with(|engine| {
            let mut fields = part(fields, 0..length as usize)?;
            while let Some((&[slot, action, start, end, ranges], rest)) = fields.split_first_chunk()
            {
                let splices = part(rest, 0..2 * ranges as usize)?;
                fields = &rest[splices.len()..];
                let action = match action {
                    SEND => Action::Send(response(engine, arena, [start, end], splices)?),
                    SEND_AND_CLOSE => {
                        Action::SendAndClose(response(engine, arena, [start, end], splices)?)
                    }
                    NO_OP => Action::NoOp,
                    _ => Action::Close,
                };
                engine.requests.end(slot as usize, action).map_err(js_error)?;
            }
            engine.requests.flush();
            Ok(())
        })
    }
}

/// A SASL token may look like a Produce, so nothing is cut out before a login.
fn walk_envelope(frame: &Frame, keep: &mut dyn FnMut(&[u8])) -> std::result::Result<(), Malformed> {
    if !frame.precedes_login {
        return for_each_request_part(frame, keep);
    }
    keep(frame);
    Ok(())
}

impl NativeEngine {
    fn with_responder<T>(&self, slot: u32, call: impl FnOnce(&mut Responder) -> T) -> Result<T> {
        self.with(|engine| engine.requests.responder(slot as usize).map(call).map_err(js_error))
    }
}

fn response(
    engine: &mut Engine,
    arena: &[u8],
    span: [u32; 2],
    splices: &[u32],
) -> Result<Response> {
    let [start, end] = span.map(|offset| offset as usize);
    let bytes = part(arena, start..end)?.to_vec();
    let ranges = splices.as_chunks().0.iter().map(|&[offset, range]| {
        let range = engine.storage.take_range(range as usize).map_err(js_error)?;
        Ok((offset as usize - start, range))
    });
    Ok(Response { bytes, ranges: ranges.collect::<Result<_>>()? })
}
