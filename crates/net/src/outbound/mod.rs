//! Connections that this broker opens to others. The handlers' thread writes requests itself, and
//! one poller thread dials, reads responses, and finishes the writes that would have blocked.

mod connection;
mod dial;
mod link;
mod lookups;
mod poller;
mod wire;

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;

use klamm_runtime::{Doorbell, Supervisor};
use parking_lot::Mutex;

use crate::{ClientTls, Frame};
use connection::Target;
use link::Link;
use poller::{Command, Poller, Remote};

/// A broker needs one for the controller, and one for each leader that it follows.
const MAX_PEERS: usize = 1024;

/// Never reused, so that a late response cannot be taken for another connection's.
pub type PeerId = usize;

pub enum PeerEvent {
    /// After the handshake, where there is TLS.
    Opened,
    /// The answer to the oldest unanswered request, which had this API key and version.
    Response { api_key: i16, version: i16, frame: Frame },
    /// A connection's last event.
    Closed(Closure),
}

#[derive(Debug)]
pub struct Closure {
    /// Every address refused the dial, so nothing listens there.
    pub refused: bool,
    pub message: String,
}

impl From<String> for Closure {
    fn from(message: String) -> Self {
        Self { refused: false, message }
    }
}

/// The way from the poller to the handlers. The unanswered requests bound it.
struct Inbox {
    events: Mutex<VecDeque<(PeerId, PeerEvent)>>,
    doorbell: Arc<Doorbell>,
}

impl Inbox {
    fn push(&self, peer: PeerId, event: PeerEvent) {
        self.events.lock().push_back((peer, event));
        self.doorbell.ring();
    }
}

/// The handlers' end of the outbound connections. Dropping it closes them and joins the poller.
pub struct Dialer {
    max_response_bytes: usize,
    supervisor: Supervisor,
    inbox: Arc<Inbox>,
    links: HashMap<PeerId, Arc<Link>>,
    last_peer: PeerId,
    tls: Option<ClientTls>,
    /// Started by the first dial, which a lone broker never makes.
    poller: Option<(Remote, JoinHandle<()>)>,
}

impl Dialer {
    pub fn new(max_response_bytes: usize, doorbell: Arc<Doorbell>, supervisor: Supervisor) -> Self {
        let inbox = Arc::new(Inbox { events: Mutex::default(), doorbell });
        let links = HashMap::new();
        Self { max_response_bytes, supervisor, inbox, links, last_peer: 0, tls: None, poller: None }
    }

    /// For the connections that are dialled from now on.
    pub fn use_tls(&mut self, tls: ClientTls) {
        self.tls = Some(tls);
    }

    /// Does not block. Every failure comes as [`PeerEvent::Closed`].
    pub fn connect(&mut self, host: String, port: u16) -> PeerId {
        self.last_peer += 1;
        let (peer, link) = (self.last_peer, Arc::new(Link::default()));
        self.links.insert(peer, Arc::clone(&link));
        let outcome = if self.links.len() > MAX_PEERS {
            Err(format!("this broker has {MAX_PEERS} connections to others already"))
        } else {
            let target = Target { host, port, tls: self.tls.clone() };
            let dial = |poller: &Remote| poller.send(Command::Dial { peer, link, target });
            self.started_poller().map(dial).map_err(|error| {
                format!("the system refused a thread or a descriptor ({error}); raise its limits")
            })
        };
        if let Err(message) = outcome {
            self.inbox.push(peer, PeerEvent::Closed(message.into()));
        }
        peer
    }

    /// `request` begins with its size. It is written at once if that takes no waiting.
    pub fn send(&self, peer: PeerId, request: &[u8]) {
        if let Some(Err(message)) = self.links.get(&peer).map(|link| link.send(request)) {
            self.tell_poller(Command::Fail { peer, message });
        }
    }

    /// No event of `peer` is taken after this.
    pub fn close(&mut self, peer: PeerId) {
        if self.links.remove(&peer).is_some() {
            self.tell_poller(Command::Close { peer });
        }
    }

    pub fn has_events(&self) -> bool {
        self.last_peer > 0 && !self.inbox.events.lock().is_empty()
    }

    pub fn next_event(&mut self) -> Option<(PeerId, PeerEvent)> {
        loop {
            let (peer, event) = self.inbox.events.lock().pop_front()?;
            let is_wanted = match event {
                PeerEvent::Closed(_) => self.links.remove(&peer).is_some(),
                _ => self.links.contains_key(&peer),
            };
            if is_wanted {
                return Some((peer, event));
            }
        }
    }

    /// Closes every connection, without events.
    pub fn stop(&mut self) {
        self.links.clear();
        if let Some((remote, thread)) = self.poller.take() {
            remote.send(Command::Stop);
            // The supervisor has reported a panic already.
            let _ = thread.join();
        }
    }

    fn tell_poller(&self, command: Command) {
        if let Some((remote, _)) = &self.poller {
            remote.send(command);
        }
    }

    fn started_poller(&mut self) -> io::Result<&Remote> {
        let running = match self.poller.take() {
            Some(running) => running,
            None => {
                let (poller, remote) =
                    Poller::new(Arc::clone(&self.inbox), self.max_response_bytes)?;
                (remote, self.supervisor.spawn("klamm-peers".into(), || poller.run())?)
            }
        };
        Ok(&self.poller.insert(running).0)
    }
}

impl Drop for Dialer {
    fn drop(&mut self) {
        self.stop();
    }
}
