//! How requests and responses cross into JavaScript: their envelopes in one arena, and a row of
//! numbers for each, in the layout of `ts/native/batch.ts`.

use klamm_engine::Malformed;
use napi::Result;
use napi::bindgen_prelude::Buffer;

use super::borrowed::rows_mut;
use super::js_error;

/// Kind, slot, connection id, and the start and end of the envelope in the arena.
const ENTRY_FIELDS: usize = 5;
/// One for a message, and one for the notices.
const MIN_ENTRIES: usize = 2;

pub(super) enum Entry {
    Message = 0,
    /// Its envelope did not fit in the arena, and has to be asked for.
    LargeMessage = 1,
    /// Its records cannot be found.
    MalformedMessage = 2,
    Disconnected = 3,
    Notices = 4,
    HungUp = 5,
    Opened = 6,
}

type Walked = std::result::Result<(), Malformed>;

pub(super) struct Batch<'call> {
    arena: &'call mut [u8],
    entries: &'call mut [[f64; ENTRY_FIELDS]],
    used_bytes: usize,
    pub(super) count: usize,
}

impl<'call> Batch<'call> {
    pub(super) fn new(arena: &'call mut [u8], entries: &'call mut [f64]) -> Result<Self> {
        Ok(Self { arena, entries: rows_mut(entries, MIN_ENTRIES)?, used_bytes: 0, count: 0 })
    }

    pub(super) fn max_entries(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn add(&mut self, kind: Entry, slot: usize, connection_id: u64) {
        self.describe(kind, slot, connection_id, self.used_bytes);
    }

    /// `walk` gives its argument each part of the envelope.
    pub(super) fn add_message(
        &mut self,
        slot: usize,
        connection_id: u64,
        walk: impl FnOnce(&mut dyn FnMut(&[u8])) -> Walked,
    ) {
        let mut end = self.used_bytes;
        let walked = walk(&mut |part| {
            if let Some(target) = self.arena.get_mut(end..end + part.len()) {
                target.copy_from_slice(part);
            }
            end += part.len();
        });
        match walked {
            Err(_) => self.add(Entry::MalformedMessage, slot, connection_id),
            Ok(()) if end > self.arena.len() => self.add(Entry::LargeMessage, slot, connection_id),
            Ok(()) => self.describe(Entry::Message, slot, connection_id, end),
        }
    }

    fn describe(&mut self, kind: Entry, slot: usize, connection_id: u64, end: usize) {
        let fields = [kind as u64, slot as u64, connection_id, self.used_bytes as u64, end as u64];
        self.entries[self.count] = fields.map(|field| field as f64);
        self.used_bytes = end;
        self.count += 1;
    }
}

/// The envelope of an [`Entry::LargeMessage`].
pub(super) fn large_envelope(walk: impl FnOnce(&mut dyn FnMut(&[u8])) -> Walked) -> Result<Buffer> {
    let mut envelope = Vec::new();
    walk(&mut |part| envelope.extend_from_slice(part))
        .map_err(|_| js_error("a malformed message has no envelope"))?;
    Ok(envelope.into())
}
