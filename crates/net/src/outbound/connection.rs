use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Instant;

use mio::{Registry, Token};

use super::dial::Dial;
use super::link::{Awaited, Link};
use super::lookups::Resolution;
use super::wire::Wire;
use super::{Closure, Inbox, PeerEvent, PeerId};
use crate::Frame;
use crate::capacity::Capacity;
use crate::connection::TURN_BUDGET_BYTES;
use crate::framer::{Framer, Read};

enum Stage {
    Resolving { host: String, port: u16 },
    Dialling(Dial),
    Open(Arc<Wire>),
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
    stage: Stage,
    framer: Framer,
    pub(super) peer_hung_up: bool,
}

impl Connection {
    pub(super) fn new(peer: PeerId, link: Arc<Link>, to: (String, u16), framer: Framer) -> Self {
        let stage = Stage::Resolving { host: to.0, port: to.1 };
        Self { peer, link, stage, framer, peer_hung_up: false }
    }

    pub(super) fn waits_for(&self, name: &str) -> bool {
        matches!(&self.stage, Stage::Resolving { host, .. } if host == name)
    }

    pub(super) fn resolved(&mut self, resolution: Resolution) -> Result<(), Closure> {
        let Stage::Resolving { port, .. } = self.stage else { return Ok(()) };
        let mut addresses =
            resolution.map_err(|cause| format!("its host cannot be resolved ({cause})"))?;
        addresses.iter_mut().for_each(|address| address.set_port(port));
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
        let was_open = matches!(self.stage, Stage::Open(_));
        if let Stage::Dialling(dial) = &mut self.stage
            && let Some(stream) = dial.advance(registry)?
        {
            let wire = Arc::new(Wire(stream));
            self.link.open(Arc::clone(&wire));
            self.stage = Stage::Open(wire);
            context.inbox.push(self.peer, PeerEvent::Opened);
        }
        // Reading comes first, so that answers which preceded a failure are delivered.
        let has_more = self.read(context)?;
        // Until now a hang-up may have been an earlier address's. A true one has just been read.
        self.peer_hung_up &= was_open || has_more;
        self.link.flush().map_err(|error| error.to_string())?;
        Ok(has_more)
    }

    pub(super) fn close(self, registry: &Registry) {
        self.link.end();
        match self.stage {
            Stage::Resolving { .. } => {}
            Stage::Dialling(mut dial) => dial.abandon(registry),
            Stage::Open(wire) => {
                if let Some(Wire(mut stream)) = Arc::into_inner(wire) {
                    let _ = registry.deregister(&mut stream);
                }
            }
        }
    }

    fn read(&mut self, Context { inbox, capacity, scratch }: &mut Context) -> Result<bool, String> {
        let Stage::Open(wire) = &self.stage else { return Ok(false) };
        let mut budget = TURN_BUDGET_BYTES;
        while budget > 0 {
            let read = match wire.read(&mut self.framer, scratch) {
                Ok(Read { bytes: 0, .. }) if self.framer.is_mid_message() => {
                    return Err("it closed the connection in the middle of a response".into());
                }
                Ok(Read { bytes: 0, .. }) => return Err("it closed the connection".into()),
                Ok(read) => read,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(false),
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error.to_string()),
            };
            let framed = self.framer.push(scratch, capacity);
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
