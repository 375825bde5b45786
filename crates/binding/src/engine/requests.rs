//! Requests in and replies out, a batch to a call, in the layouts of `ts/native/request-queue.ts`
//! and `ts/native/reply-queue.ts`.

use klamm_engine::{Engine, Taken, for_each_envelope_part};
use klamm_net::{Action, Notice, Response};
use napi::Result;
use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use super::borrowed::{Float64Array, Uint8Array};
use super::{NativeEngine, js_error};

/// Kind, slot, connection id, and the start and end of the envelope in the arena.
const ENTRY_FIELDS: usize = 5;

enum Entry {
    Request = 0,
    /// Its envelope did not fit in the arena; `copyEnvelope` gives it.
    LargeRequest = 1,
    MalformedProduce = 2,
    Disconnected = 3,
    Notices = 4,
    HungUp = 5,
}

const SEND: u32 = 0;
const NO_OP: u32 = 1;

#[napi(object, object_from_js = false)]
pub struct Peer {
    /// The index of its listener, in the order in which they were bound.
    pub listener: u32,
    pub host: String,
    pub port: u16,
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
    /// Takes as many requests as the I/O threads have room for. Copies their envelopes into
    /// `arena`, describes each in `entries`, and gives the number of entries.
    #[napi(catch_unwind)]
    pub fn take_requests(&self, arena: Uint8Array, entries: Float64Array) -> Result<u32> {
        self.with(|engine| {
            let max = engine.room().min(entries.len() / ENTRY_FIELDS);
            let (mut count, mut used) = (0, 0);
            let mut describe = |kind: Entry, slot: usize, connection_id: u64, span: [usize; 2]| {
                let fields =
                    [kind as u64, slot as u64, connection_id, span[0] as u64, span[1] as u64];
                let entry = &mut entries[count * ENTRY_FIELDS..][..ENTRY_FIELDS];
                entry.copy_from_slice(&fields.map(|field| field as f64));
                count += 1;
            };
            engine.requests.take(max, |taken| match taken {
                Taken::Request { slot, connection_id, frame } => {
                    let start = used;
                    let kind = copy_into_arena(frame, arena, &mut used);
                    describe(kind, slot, connection_id, [start, used]);
                }
                Taken::HungUp { connection_id } => {
                    describe(Entry::HungUp, 0, connection_id, [0, 0])
                }
                Taken::Disconnected { connection_id } => {
                    describe(Entry::Disconnected, 0, connection_id, [0, 0]);
                }
            });
            if !engine.requests.notices.is_empty() {
                describe(Entry::Notices, 0, 0, [0, 0]);
            }
            Ok(count as u32)
        })
    }

    #[napi(catch_unwind)]
    pub fn copy_envelope(&self, slot: u32) -> Result<Buffer> {
        self.with(|engine| {
            let frame = engine.requests.frame(slot as usize).map_err(js_error)?;
            let mut envelope = Vec::new();
            for_each_envelope_part(frame, |part| envelope.extend_from_slice(part))
                .map_err(|_| js_error("a malformed request has no envelope"))?;
            Ok(envelope.into())
        })
    }

    #[napi(catch_unwind)]
    pub fn peer_of(&self, slot: u32) -> Result<Peer> {
        self.with(|engine| {
            let responder = engine.requests.responder(slot as usize).map_err(js_error)?;
            let (listener, address) = (responder.listener() as u32, responder.peer());
            Ok(Peer { listener, host: address.ip().to_string(), port: address.port() })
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

    /// Frees the bytes of the requests taken so far, except what an I/O thread has yet to append.
    #[napi(catch_unwind)]
    pub fn release_frames(&self) -> Result<()> {
        self.with(|engine| {
            engine.requests.release_frames();
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn mark_locally_complete(&self, slot: u32) -> Result<()> {
        self.with(|engine| {
            engine.requests.responder(slot as usize).map_err(js_error)?.mark_locally_complete();
            Ok(())
        })
    }

    /// Each reply in the first `length` of `fields` is: slot, action, start and end in `arena`, a
    /// count of file ranges, and for each of those its place in `arena` and its number.
    #[napi(catch_unwind)]
    pub fn send_replies(&self, arena: &[u8], fields: &[u32], length: u32) -> Result<()> {
        self.with(|engine| {
            let mut fields = &fields[..length as usize];
            while let Some((&[slot, action, start, end, ranges], rest)) = fields.split_first_chunk()
            {
                let splices;
                (splices, fields) = rest.split_at(2 * ranges as usize);
                let action = match action {
                    SEND => Action::Send(response(engine, arena, [start, end], splices)?),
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

fn copy_into_arena(frame: &[u8], arena: &mut [u8], used: &mut usize) -> Entry {
    let mut end = *used;
    let walked = for_each_envelope_part(frame, |part| {
        if let Some(target) = arena.get_mut(end..end + part.len()) {
            target.copy_from_slice(part);
        }
        end += part.len();
    });
    match walked {
        Err(_) => Entry::MalformedProduce,
        Ok(()) if end > arena.len() => Entry::LargeRequest,
        Ok(()) => {
            *used = end;
            Entry::Request
        }
    }
}

fn response(
    engine: &mut Engine,
    arena: &[u8],
    span: [u32; 2],
    splices: &[u32],
) -> Result<Response> {
    let [start, end] = span.map(|offset| offset as usize);
    let ranges = splices.as_chunks().0.iter().map(|&[offset, range]| {
        let range = engine.storage.take_range(range as usize).map_err(js_error)?;
        Ok((offset as usize - start, range))
    });
    Ok(Response { bytes: arena[start..end].to_vec(), ranges: ranges.collect::<Result<_>>()? })
}
