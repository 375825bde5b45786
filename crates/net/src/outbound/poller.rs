use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::mem;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use mio::{Events, Poll, Token, Waker};

use super::connection::{Connection, Context, Target};
use super::link::Link;
use super::lookups::{Lookups, Resolution};
use super::{Closure, Inbox, PeerEvent, PeerId};
use crate::capacity::Capacity;
use crate::framer::{Framer, READ_BYTES};

const WAKER: Token = Token(usize::MAX);
const EVENTS_PER_POLL: usize = 64;

/// A connection causes at most four of these, which bounds their queue.
pub(super) enum Command {
    Dial { peer: PeerId, link: Arc<Link>, target: Target },
    Resolved { host: String, resolution: Resolution },
    Fail { peer: PeerId, message: String },
    Close { peer: PeerId },
    Stop,
}

/// How other threads reach the poller.
#[derive(Clone)]
pub(super) struct Remote {
    commands: mpsc::Sender<Command>,
    waker: Arc<Waker>,
}

impl Remote {
    pub(super) fn send(&self, command: Command) {
        if self.commands.send(command).is_ok() {
            // Waking fails only when the descriptor is bad, and the waker owns it.
            let _ = self.waker.wake();
        }
    }
}

/// The thread that watches every outbound connection.
pub(super) struct Poller {
    poll: Poll,
    commands: mpsc::Receiver<Command>,
    lookups: Lookups,
    max_response_bytes: usize,
    context: Context,
    connections: BTreeMap<PeerId, Connection>,
    /// Those that get a turn before the next poll.
    ready: Vec<PeerId>,
}

impl Poller {
    pub(super) fn new(inbox: Arc<Inbox>, max_response_bytes: usize) -> io::Result<(Self, Remote)> {
        let poll = Poll::new()?;
        let (sender, commands) = mpsc::channel();
        let waker = Arc::new(Waker::new(poll.registry(), WAKER)?);
        let remote = Remote { commands: sender, waker };
        let capacity = Arc::new(Capacity::for_responses());
        let poller = Self {
            poll,
            commands,
            lookups: Lookups::new(remote.clone()),
            max_response_bytes,
            context: Context { inbox, capacity, scratch: Vec::with_capacity(READ_BYTES) },
            connections: BTreeMap::new(),
            ready: Vec::new(),
        };
        Ok((poller, remote))
    }

    pub(super) fn run(mut self) {
        let mut events = Events::with_capacity(EVENTS_PER_POLL);
        let mut turns = Vec::new();
        loop {
            self.wait(&mut events);
            while let Ok(command) = self.commands.try_recv() {
                match command {
                    Command::Dial { peer, link, target } => self.dial(peer, link, target),
                    Command::Resolved { host, resolution } => self.resolved(&host, resolution),
                    Command::Fail { peer, message } => self.fail(peer, message.into()),
                    Command::Close { peer } => _ = self.close(peer),
                    Command::Stop => return,
                }
            }
            mem::swap(&mut turns, &mut self.ready);
            turns.sort_unstable();
            turns.dedup();
            turns.drain(..).for_each(|peer| self.give_turn(peer));
        }
    }

    fn wait(&mut self, events: &mut Events) {
        let deadlines = self.connections.iter().filter_map(|(&at, it)| Some((it.deadline()?, at)));
        let next = deadlines.min();
        let timeout = if self.ready.is_empty() {
            next.map(|(deadline, _)| deadline.saturating_duration_since(Instant::now()))
        } else {
            Some(Duration::ZERO)
        };
        match self.poll.poll(events, timeout) {
            Err(error) if error.kind() != ErrorKind::Interrupted => panic!("poll failed: {error}"),
            _ => self.ready.extend(next.map(|(_, peer)| peer)),
        }
        for event in events.iter() {
            if let Some(connection) = self.connections.get_mut(&event.token().0) {
                connection.peer_hung_up |= event.is_read_closed() || event.is_error();
                self.ready.push(event.token().0);
            }
        }
    }

    fn dial(&mut self, peer: PeerId, link: Arc<Link>, target: Target) {
        let host = target.host.clone();
        let resolution = self.lookups.begin(&host);
        let framer = Framer::for_responses(self.max_response_bytes);
        self.connections.insert(peer, Connection::new(peer, link, target, framer));
        if let Some(resolution) = resolution {
            self.resolved(&host, resolution);
        }
    }

    fn resolved(&mut self, host: &str, resolution: Resolution) {
        self.lookups.end(host);
        let waiting = self.connections.iter_mut().filter(|(_, it)| it.waits_for(host));
        let outcomes: Vec<_> =
            waiting.map(|(&peer, it)| (peer, it.resolved(resolution.clone()))).collect();
        for (peer, outcome) in outcomes {
            match outcome {
                Ok(()) => self.ready.push(peer),
                Err(closure) => self.fail(peer, closure),
            }
        }
    }

    fn give_turn(&mut self, peer: PeerId) {
        let Some(connection) = self.connections.get_mut(&peer) else { return };
        match connection.turn(self.poll.registry(), &mut self.context) {
            Ok(has_more) => self.ready.extend(has_more.then_some(peer)),
            Err(closure) => self.fail(peer, closure),
        }
    }

    fn fail(&mut self, peer: PeerId, closure: Closure) {
        if self.close(peer) {
            self.context.inbox.push(peer, PeerEvent::Closed(closure));
        }
    }

    /// Returns false if it was closed already.
    fn close(&mut self, peer: PeerId) -> bool {
        self.connections.remove(&peer).map(|it| it.close(self.poll.registry())).is_some()
    }
}
