use std::sync::Arc;

use klamm_net::{
    Action, Frame, Inbound, Notice, Reply, Request, RequestChannel, Responder, send_replies,
};
use slab::Slab;

use crate::EngineError;

pub enum Taken<'a> {
    Request { slot: usize, connection_id: u64, frame: &'a Frame },
    HungUp { connection_id: u64 },
    Disconnected { connection_id: u64 },
}

struct InProgress {
    responder: Responder,
    frame: Option<Arc<Frame>>,
}

/// The requests that the handlers have taken and not yet ended, each in a numbered slot.
pub struct Requests {
    pub channel: Arc<RequestChannel>,
    slots: Slab<InProgress>,
    /// Slots whose frames go at the next release.
    with_frames: Vec<usize>,
    inbound: Vec<Inbound>,
    replies: Vec<Reply>,
    pub notices: Vec<Notice>,
}

impl Requests {
    pub(crate) fn new(channel: Arc<RequestChannel>) -> Self {
        Self {
            channel,
            slots: Slab::new(),
            with_frames: Vec::new(),
            inbound: Vec::new(),
            replies: Vec::new(),
            notices: Vec::new(),
        }
    }

    pub fn in_progress(&self) -> usize {
        self.slots.len()
    }

    pub fn take(&mut self, max: usize, room: usize, mut visit: impl FnMut(Taken<'_>)) {
        self.channel.take(max, room, &mut self.inbound);
        for entry in self.inbound.drain(..) {
            match entry {
                Inbound::Request(Request { frame, responder, .. }) => {
                    let (slot, connection_id) =
                        (self.slots.vacant_key(), responder.connection_id());
                    visit(Taken::Request { slot, connection_id, frame: &frame });
                    self.slots.insert(InProgress { responder, frame: Some(Arc::new(frame)) });
                    self.with_frames.push(slot);
                }
                Inbound::HungUp { connection_id } => visit(Taken::HungUp { connection_id }),
                Inbound::Disconnected { connection_id } => {
                    visit(Taken::Disconnected { connection_id });
                }
                Inbound::Notice(notice) => self.notices.push(notice),
            }
        }
    }

    /// Drops what is queued, for when its connections are gone.
    pub(crate) fn discard_queued(&mut self) {
        while self.channel.has_entries(usize::MAX) {
            self.channel.take(usize::MAX, usize::MAX, &mut self.inbound);
            self.inbound.clear();
        }
    }

    pub fn frame(&self, slot: usize) -> Result<&Arc<Frame>, EngineError> {
        let frame = self.slots.get(slot).and_then(|request| request.frame.as_ref());
        frame.ok_or(EngineError::Unknown("frame"))
    }

    pub fn responder(&mut self, slot: usize) -> Result<&mut Responder, EngineError> {
        Ok(&mut self.slots.get_mut(slot).ok_or(EngineError::Unknown("request"))?.responder)
    }

    /// Exempts a request from [`Self::release_frames`]. Its bytes go on counting against the limit.
    /// Returns their number.
    pub fn hold_frame(&mut self, slot: usize) -> usize {
        self.with_frames.retain(|&other| other != slot);
        self.frame(slot).map_or(0, |frame| frame.len())
    }

    /// Has the next [`Self::release_frames`] let go of a request that was held.
    pub fn end_hold(&mut self, slot: usize) {
        self.with_frames.push(slot);
    }

    /// Lets go of the bytes of every request taken so far, except those that are held. A queued
    /// append keeps its own share of them.
    pub fn release_frames(&mut self) {
        for slot in self.with_frames.drain(..) {
            if let Some(request) = self.slots.get_mut(slot) {
                request.frame = None;
            }
        }
    }

    /// Frees the slot. The reply leaves with the next [`Self::flush`].
    pub fn end(&mut self, slot: usize, action: Action) -> Result<(), EngineError> {
        let request = self.slots.try_remove(slot).ok_or(EngineError::Unknown("request"))?;
        self.replies.push(Reply { responder: request.responder, action });
        Ok(())
    }

    pub fn flush(&mut self) {
        send_replies(&mut self.replies, &self.channel);
    }
}
