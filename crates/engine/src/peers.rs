use std::sync::Arc;

use klamm_net::{Closure, Dialer, Frame, PeerEvent, PeerId};

use crate::EngineError;

/// Slots wrap here, so that they stay small integers in JavaScript.
const SLOT_MASK: usize = (1 << 30) - 1;

pub enum TakenEvent<'a> {
    Opened,
    Response { slot: usize, api: (i16, i16), frame: &'a Frame },
    Closed { slot: usize },
}

/// The connections to other brokers, and the batch of their events that the handlers have taken.
pub struct Peers {
    pub dialer: Dialer,
    batch: Vec<Held>,
    /// Slots count on from batch to batch, so that a stale one is an error and not other bytes.
    first_slot: usize,
}

enum Held {
    Response(Arc<Frame>, (i16, i16)),
    Closure(Closure),
}

impl Peers {
    pub(crate) fn new(dialer: Dialer) -> Self {
        Self { dialer, batch: Vec::new(), first_slot: 0 }
    }

    /// Takes up to `max` events. Their slots hold until [`Self::release`].
    pub fn take(&mut self, max: usize, mut visit: impl FnMut(PeerId, TakenEvent<'_>)) {
        for _ in 0..max {
            let Some((peer, event)) = self.dialer.next_event() else { return };
            let slot = (self.first_slot + self.batch.len()) & SLOT_MASK;
            match event {
                PeerEvent::Opened => visit(peer, TakenEvent::Opened),
                PeerEvent::Response { api_key, version, frame } => {
                    let api = (api_key, version);
                    visit(peer, TakenEvent::Response { slot, api, frame: &frame });
                    self.batch.push(Held::Response(Arc::new(frame), api));
                }
                PeerEvent::Closed(closure) => {
                    visit(peer, TakenEvent::Closed { slot });
                    self.batch.push(Held::Closure(closure));
                }
            }
        }
    }

    pub fn frame(&self, slot: usize) -> Result<&Arc<Frame>, EngineError> {
        Ok(self.response(slot)?.0)
    }

    /// With the API key and version of its request.
    pub fn response(&self, slot: usize) -> Result<(&Arc<Frame>, (i16, i16)), EngineError> {
        match self.held(slot) {
            Some(Held::Response(frame, api)) => Ok((frame, *api)),
            _ => Err(EngineError::Unknown("response")),
        }
    }

    pub fn closure(&self, slot: usize) -> Result<&Closure, EngineError> {
        match self.held(slot) {
            Some(Held::Closure(closure)) => Ok(closure),
            _ => Err(EngineError::Unknown("closure")),
        }
    }

    /// Lets go of every response taken so far. A queued append keeps its own hold.
    pub fn release(&mut self) {
        self.first_slot = (self.first_slot + self.batch.len()) & SLOT_MASK;
        self.batch.clear();
    }

    fn held(&self, slot: usize) -> Option<&Held> {
        self.batch.get(slot.wrapping_sub(self.first_slot) & SLOT_MASK)
    }
}
