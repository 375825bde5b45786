use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Instant;

use mio::{Registry, Token};

use super::dial::Dial;
use super::link::{Awaited, Link};
use super::lookups::Resolution;
use super::wire::Wire;
use super::{Closure, Inbox, PeerEvent, PeerId};
use crate::capacity::Capacity;
use crate::connection::TURN_BUDGET_BYTES;
use crate::framer::{Framer, Read};
use crate::{ClientTls, Frame};

pub(super) struct Target {
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) tls: Option<ClientTls>,
}

enum Stage {
    Resolving,
    Dialling(Dial),
    Connected(Arc<Wire>),
}

/// What the turns of all connections share.
pub(super) struct Context {
    pub(super) inbox: Arc<Inbox>,
    pub(super) capacity: Arc<Capacity>,
    pub(super) scratch: Vec<u8>,
}

/// The poller's half of a connection.
pub(super) struct Connection {
    peer: PeerId,
    link: Arc<Link>,
    target: Target,
    stage: Stage,
    /// Requests may go out: it is connected, and past the handshake.
    is_open: bool,
    framer: Framer,
    pub(super) peer_hung_up: bool,
}

impl Connection {
    pub(super) fn new(peer: PeerId, link: Arc<Link>, target: Target, framer: Framer) -> Self {
        Self {
            peer,
            link,
            target,
            stage: Stage::Resolving,
            is_open: false,
            framer,
            peer_hung_up: false,
        }
    }

    pub(super) fn waits_for(&self, name: &str) -> bool {
        matches!(self.stage, Stage::Resolving) && self.target.host == name
    }

    pub(super) fn resolved(&mut self, resolution: Resolution) -> Result<(), Closure> {
        let Stage::Resolving = self.stage else { return Ok(()) };
        let mut addresses =
            resolution.map_err(|cause| format!("its host cannot be resolved ({cause})"))?;
        addresses.iter_mut().for_each(|address| address.set_port(self.target.port));
        self.stage = Stage::Dialling(Dial::new(Token(self.peer), addresses));
        Ok(())
    }

    /// When it needs a turn even without news from its socket.
    pub(super) fn deadline(&self) -> Option<Instant> {
        if let Stage::Dialling(dial) = &self.stage { dial.deadline() } else { None }
    }

    /// Does what can be done without waiting. Returns true if it stopped for the others' sake.
    pub(super) fn turn(
        &mut self,
        registry: &Registry,
        context: &mut Context,
    ) -> Result<bool, Closure> {
        let was_connected = matches!(self.stage, Stage::Connected(_));
        if let Stage::Dialling(dial) = &mut self.stage
            && let Some(stream) = dial.advance(registry)?
        {
            let Target { host, tls, .. } = &self.target;
            let tls = tls.as_ref().map(|tls| tls.dial(host).map(Box::new)).transpose()?;
            let wire = Wire::new(stream, tls).map_err(|error| error.to_string())?;
            self.stage = Stage::Connected(Arc::new(wire));
            self.open_if_ready(&context.inbox);
        }
        // Reading comes first, so that answers which preceded a failure are delivered.
        let has_more = self.read(context)?;
        // Until now a hang-up may have been an earlier address's. A true one has just been read.
        self.peer_hung_up &= was_connected || has_more;
        self.open_if_ready(&context.inbox);
        if let Stage::Connected(wire) = &self.stage {
            wire.flush().map_err(|error| error.to_string())?;
        }
        self.link.flush().map_err(|error| error.to_string())?;
        Ok(has_more)
    }

    pub(super) fn close(self, registry: &Registry) {
        self.link.end();
        match self.stage {
            Stage::Resolving => {}
            Stage::Dialling(mut dial) => dial.abandon(registry),
            Stage::Connected(wire) => {
                if let Some(wire) = Arc::into_inner(wire) {
                    let _ = registry.deregister(&mut wire.close());
                }
            }
        }
    }

    fn open_if_ready(&mut self, inbox: &Inbox) {
        if !self.is_open
            && let Stage::Connected(wire) = &self.stage
            && !wire.is_handshaking()
        {
            self.is_open = true;
            self.link.open(Arc::clone(wire));
            inbox.push(self.peer, PeerEvent::Opened);
        }
    }

    fn read(&mut self, Context { inbox, capacity, scratch }: &mut Context) -> Result<bool, String> {
        let Stage::Connected(wire) = &self.stage else { return Ok(false) };
        let mut budget = TURN_BUDGET_BYTES;
        while budget > 0 {
            let (read, framed) = match wire.read(&mut self.framer, scratch, capacity) {
                Ok((Read { bytes: 0, .. }, _)) if self.framer.is_mid_message() => {
                    return Err("it closed the connection in the middle of a response".into());
                }
                Ok((Read { bytes: 0, .. }, _)) => return Err("it closed the connection".into()),
                Ok(read) => read,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error.to_string()),
            };
            while let Some(response) = self.framer.complete.pop_front() {
                let Awaited { api_key, version, .. } = self.link.answered_by(&response.bytes)?;
                let frame = Frame::of_response(response.bytes, capacity);
                inbox.push(self.peer, PeerEvent::Response { api_key, version, frame });
            }
            framed.map_err(|error| error.to_string())?;
            if read.is_short && !self.peer_hung_up {
                return Ok(false);
            }
            budget = budget.saturating_sub(read.bytes);
        }
        Ok(true)
    }
}
