use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::mem;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use mio::event::Event;
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token, Waker};
use parking_lot::Mutex;
use slab::Slab;

use crate::acceptor::ConnectionPermit;
use crate::connection::{Connection, Next, Session};
use crate::lane::Lane;
use crate::mailbox::{Command, Mailbox};
use crate::server::Shared;
use crate::{Inbound, Notice};

const WAKER: Token = Token(usize::MAX);
const EVENTS_PER_POLL: usize = 256;
/// What one poll brings goes to the handlers in one batch, unless serving it takes this long.
const MAX_GATHER_TIME: Duration = Duration::from_micros(200);
/// How often silent connections are looked for, and so how much later than due they may close.
const SWEEP_INTERVAL_MS: u64 = 1000;
/// A request that stops arriving holds memory, so it gets less patience than an idle client.
const PARTIAL_REQUEST_TIMEOUT_MS: u64 = 30_000;

struct Entry {
    connection: Arc<Connection>,
    is_ready: bool,
    starved_in: Option<Lane>,
    silent_since_ms: u64,
}

/// The connections that wait for room in one lane of the request queue.
#[derive(Default)]
struct Starved {
    /// Longest wait first.
    keys: VecDeque<usize>,
    awaits_room: bool,
}

/// One thread's share of a listener's connections, and the epoll instance that watches them.
pub(crate) struct Processor {
    shared: Arc<Shared>,
    listener: usize,
    poll: Poll,
    pub(crate) mailbox: Arc<Mailbox>,
    entries: Slab<Entry>,
    /// Keys of the connections that get a turn before the next poll.
    ready: Vec<usize>,
    starved: [Starved; 2],
    inbound: Vec<Inbound>,
    woke_at: Instant,
    swept_at_ms: u64,
}

impl Processor {
    pub(crate) fn new(shared: Arc<Shared>, listener: usize) -> io::Result<Self> {
        let poll = Poll::new()?;
        Ok(Self {
            mailbox: Arc::new(Mailbox::new(Waker::new(poll.registry(), WAKER)?)),
            shared,
            listener,
            poll,
            entries: Slab::new(),
            ready: Vec::new(),
            starved: Default::default(),
            inbound: Vec::new(),
            woke_at: Instant::now(),
            swept_at_ms: 0,
        })
    }

    pub(crate) fn run(mut self) {
        let mut events = Events::with_capacity(EVENTS_PER_POLL);
        let mut commands = Vec::new();
        let mut turns = Vec::new();
        loop {
            self.wait(&mut events);
            self.woke_at = Instant::now();
            self.mailbox.take(&mut commands);
            for command in commands.drain(..) {
                match command {
                    Command::Adopt(stream, peer, permit) => self.adopt(stream, peer, permit),
                    Command::Reply(reply) => {
                        let connection = Arc::clone(&reply.responder.connection);
                        self.update(&connection, |session| session.accept(reply));
                    }
                    Command::Resume(connection) => self.update(&connection, |_| {}),
                    Command::RoomInQueue(lane) => self.starved[lane as usize].awaits_room = false,
                    Command::Stop => return,
                }
            }
            events.iter().for_each(|event| self.note_readiness(event));
            for lane in Lane::ALL {
                if !self.starved[lane as usize].awaits_room {
                    self.feed_starved(lane);
                }
            }
            mem::swap(&mut turns, &mut self.ready);
            for key in turns.drain(..) {
                self.give_turn(key);
            }
            while self.ask_for_room() {}
            self.sweep();
            self.shared.channel.publish(&mut self.inbound);
            self.mailbox.busy_ns.fetch_add(self.woke_at.elapsed().as_nanos() as u64, Relaxed);
        }
    }

    fn wait(&mut self, events: &mut Events) {
        self.mailbox.doorbell.arm();
        let timeout = if !self.ready.is_empty() || !self.mailbox.is_empty() {
            Some(Duration::ZERO)
        } else {
            (!self.entries.is_empty()).then_some(Duration::from_millis(SWEEP_INTERVAL_MS))
        };
        match self.poll.poll(events, timeout) {
            Err(error) if error.kind() != ErrorKind::Interrupted => panic!("poll failed: {error}"),
            _ => self.mailbox.doorbell.disarm(),
        }
    }

    fn adopt(&mut self, mut stream: TcpStream, peer: SocketAddr, permit: ConnectionPermit) {
        let (key, listener) = (self.entries.vacant_key(), self.listener);
        let interest = Interest::READABLE | Interest::WRITABLE;
        if let Err(error) = self.poll.registry().register(&mut stream, Token(key), interest) {
            let cause = format!("it could not be watched: {error}");
            return self.shared.channel.notify(Notice::Closed { listener, peer, cause });
        }
        let session = Session::new(stream, permit, self.shared.config.max_request_bytes);
        self.entries.insert(Entry {
            connection: Arc::new(Connection {
                id: self.shared.next_connection_id.fetch_add(1, Relaxed),
                listener,
                peer,
                key,
                mailbox: Arc::clone(&self.mailbox),
                is_prioritized: false.into(),
                session: Mutex::new(Some(session)),
            }),
            is_ready: false,
            starved_in: None,
            silent_since_ms: self.shared.clock.monotonic_ms(),
        });
    }

    fn note_readiness(&mut self, event: &Event) {
        let Some(entry) = self.entries.get(event.token().0) else { return };
        self.update(&Arc::clone(&entry.connection), |session| {
            session.peer_hung_up |= event.is_read_closed() || event.is_error();
            session.readable |= event.is_readable() || session.peer_hung_up;
            session.writable |= event.is_writable() || event.is_write_closed() || event.is_error();
        });
    }

    /// Changes a connection that is still open, and gives it a turn.
    fn update(&mut self, connection: &Connection, change: impl FnOnce(&mut Session)) {
        if let Some(session) = &mut *connection.session.lock() {
            change(session);
            self.mark_ready(connection.key);
        }
    }

    fn mark_ready(&mut self, key: usize) {
        if !mem::replace(&mut self.entries[key].is_ready, true) {
            self.ready.push(key);
        }
    }

    /// Asks to hear of room in one lane that needs it, and returns whether there was such a lane.
    /// Feeding one lane can leave a connection starved in the other.
    fn ask_for_room(&mut self) -> bool {
        let must_ask = |it: &Starved| !it.keys.is_empty() && !it.awaits_room;
        let lane = Lane::ALL.into_iter().find(|&lane| must_ask(&self.starved[lane as usize]));
        let Some(lane) = lane else { return false };
        self.starved[lane as usize].awaits_room = true;
        self.shared.channel.capacity(lane).notify_on_release(&self.mailbox);
        self.feed_starved(lane);
        true
    }

    fn feed_starved(&mut self, lane: Lane) {
        for _ in 0..self.starved[lane as usize].keys.len() {
            if !self.shared.channel.capacity(lane).has_room() {
                return;
            }
            let Some(key) = self.starved[lane as usize].keys.pop_front() else { return };
            self.entries[key].starved_in = None;
            self.give_turn(key);
        }
    }

    fn set_starved(&mut self, key: usize, lane: Option<Lane>) {
        let before = mem::replace(&mut self.entries[key].starved_in, lane);
        if before == lane {
            return;
        }
        if let Some(lane) = before {
            self.starved[lane as usize].keys.retain(|&starved| starved != key);
        }
        if let Some(lane) = lane {
            self.starved[lane as usize].keys.push_back(key);
        }
    }

    /// A key may be listed after its connection has closed, or passed to another: a spare turn
    /// does no harm.
    fn give_turn(&mut self, key: usize) {
        let Some(entry) = self.entries.get_mut(key) else { return };
        entry.is_ready = false;
        let connection = &entry.connection;
        let next = connection.session.lock().as_mut().map_or(Next::Close, |session| {
            session.turn(connection, &self.shared.channel, &mut self.inbound)
        });
        if !self.inbound.is_empty() && self.woke_at.elapsed() > MAX_GATHER_TIME {
            self.shared.channel.publish(&mut self.inbound);
        }
        match next {
            Next::Wait => {}
            Next::AnotherTurn => self.mark_ready(key),
            Next::RoomInQueue(lane) => self.set_starved(key, Some(lane)),
            Next::Close => self.close(key),
        }
    }

    fn close(&mut self, key: usize) {
        self.set_starved(key, None);
        let Entry { connection, .. } = self.entries.remove(key);
        let Some(mut session) = connection.session.lock().take() else { return };
        // A child that the host is spawning can hold a copy of the descriptor, and keep it watched.
        let _ = self.poll.registry().deregister(&mut session.stream);
        if let Some(cause) = session.fault.take() {
            let (listener, peer) = (self.listener, connection.peer);
            self.shared.channel.notify(Notice::Closed { listener, peer, cause });
        }
        session.report_end(&connection, &mut self.inbound);
    }

    /// Closes the connections on which the client has been silent for too long.
    fn sweep(&mut self) {
        let now_ms = self.shared.clock.monotonic_ms();
        if now_ms - self.swept_at_ms < SWEEP_INTERVAL_MS {
            return;
        }
        self.swept_at_ms = now_ms;
        let mut expired = Vec::new();
        for (key, entry) in &mut self.entries {
            let Some(session) = &mut *entry.connection.session.lock() else { continue };
            if mem::take(&mut session.active)
                || entry.starved_in.is_some()
                || session.awaits_handlers()
            {
                entry.silent_since_ms = now_ms;
            }
            let silent_ms = now_ms - entry.silent_since_ms;
            if session.is_mid_request() && silent_ms >= PARTIAL_REQUEST_TIMEOUT_MS {
                let cause = format!("its request stopped arriving {} s ago", silent_ms / 1000);
                session.fault = Some(cause);
                expired.push(key);
            } else if self.shared.config.max_idle_ms.is_some_and(|max_ms| silent_ms > max_ms) {
                expired.push(key);
            }
        }
        expired.into_iter().for_each(|key| self.close(key));
    }
}

impl Drop for Processor {
    fn drop(&mut self) {
        self.mailbox.close();
        for entry in self.entries.drain() {
            entry.connection.session.lock().take();
        }
    }
}
