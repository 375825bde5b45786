use std::collections::{BTreeSet, VecDeque};
use std::io::{self, ErrorKind};
use std::mem;
use std::net::SocketAddr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use mio::event::Event;
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token, Waker};
use parking_lot::Mutex;
use slab::Slab;

use crate::admission::ConnectionPermit;
use crate::connection::{Connection, Next, Session};
use crate::lane::Lane;
use crate::mailbox::{Command, Mailbox};
use crate::patience::{Overdue, Patience};
use crate::server::Shared;
use crate::transport::Transport;
use crate::{Inbound, Notice, ServerTls};

const WAKER: Token = Token(usize::MAX);
const EVENTS_PER_POLL: usize = 256;
/// What one poll brings goes to the handlers in one batch, unless serving it takes this long.
const MAX_GATHER_TIME: Duration = Duration::from_micros(200);
/// How often silent connections are looked for, and so how much later than due they may close.
const SWEEP_INTERVAL_MS: u64 = 1000;

struct Entry {
    connection: Arc<Connection>,
    is_ready: bool,
    starved_in: Option<Lane>,
    /// Its time in `Processor::muted`.
    unmute_at_ms: Option<u64>,
    /// It has been starved or muted since the last sweep.
    was_held_up: bool,
    patience: Patience,
    /// The memory of the answers that its socket has not taken, and since when.
    unsent_bytes: usize,
    unsent_since: Instant,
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
    tls: Option<ServerTls>,
    poll: Poll,
    pub(crate) mailbox: Arc<Mailbox>,
    entries: Slab<Entry>,
    /// Keys of the connections that get a turn before the next poll.
    ready: Vec<usize>,
    starved: [Starved; 2],
    /// The keys of muted connections, by when they may go on.
    muted: BTreeSet<(u64, usize)>,
    /// Of all entries.
    unsent_bytes: usize,
    inbound: Vec<Inbound>,
    woke_at: Instant,
    swept_at_ms: u64,
}

impl Processor {
    pub(crate) fn new(
        shared: Arc<Shared>,
        listener: usize,
        tls: Option<ServerTls>,
    ) -> io::Result<Self> {
        let poll = Poll::new()?;
        Ok(Self {
            mailbox: Arc::new(Mailbox::new(Waker::new(poll.registry(), WAKER)?)),
            shared,
            listener,
            tls,
            poll,
            entries: Slab::new(),
            ready: Vec::new(),
            starved: Default::default(),
            muted: BTreeSet::new(),
            unsent_bytes: 0,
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
                    Command::Close { of_brokers, done } => {
                        self.close_all(of_brokers);
                        drop(done);
                    }
                    Command::Stop => return,
                }
            }
            events.iter().for_each(|event| self.note_readiness(event));
            self.unmute_due();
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
        } else if let Some((at_ms, _)) = self.muted.first() {
            let left_ms = at_ms.saturating_sub(self.shared.clock.monotonic_ms());
            Some(Duration::from_millis(left_ms.min(SWEEP_INTERVAL_MS)))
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
        let tls = match self.tls.as_ref().map(ServerTls::accept).transpose() {
            Ok(tls) => tls.map(Box::new),
            Err(error) => {
                let cause = format!("TLS failed: {error}");
                return self.shared.channel.notify(Notice::Closed { listener, peer, cause });
            }
        };
        let interest = Interest::READABLE | Interest::WRITABLE;
        if let Err(error) = self.poll.registry().register(&mut stream, Token(key), interest) {
            let cause = format!("it could not be watched: {error}");
            return self.shared.channel.notify(Notice::Closed { listener, peer, cause });
        }
        let limits = &self.shared.config.limits;
        let session = Session::new(Transport { stream, tls }, permit, limits, listener);
        self.entries.insert(Entry {
            connection: Arc::new(Connection {
                id: self.shared.next_connection_id.fetch_add(1, Relaxed),
                listener,
                peer,
                key,
                mailbox: Arc::clone(&self.mailbox),
                certificate: OnceLock::new(),
                is_prioritized: false.into(),
                is_logged_in: limits.listeners[listener].max_login_bytes.is_none().into(),
                muted_until_ms: 0.into(),
                session: Mutex::new(Some(session)),
            }),
            is_ready: false,
            starved_in: None,
            unmute_at_ms: None,
            was_held_up: false,
            patience: Patience::new(self.shared.clock.monotonic_ms()),
            unsent_bytes: 0,
            unsent_since: self.woke_at,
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
        let (next, unsent_bytes) =
            connection.session.lock().as_mut().map_or((Next::Close, 0), |session| {
                (
                    session.turn(connection, &self.shared.channel, &mut self.inbound),
                    session.unwritten_bytes,
                )
            });
        entry.was_held_up |= matches!(next, Next::RoomInQueue(_) | Next::EndOfMute);
        let unsent_before = mem::replace(&mut entry.unsent_bytes, unsent_bytes);
        if unsent_bytes != unsent_before {
            entry.unsent_since = self.woke_at;
            self.unsent_bytes = self.unsent_bytes + unsent_bytes - unsent_before;
        }
        if !self.inbound.is_empty() && self.woke_at.elapsed() > MAX_GATHER_TIME {
            self.shared.channel.publish(&mut self.inbound);
        }
        match next {
            Next::Wait => {}
            Next::AnotherTurn => self.mark_ready(key),
            Next::RoomInQueue(lane) => self.set_starved(key, Some(lane)),
            Next::EndOfMute => self.await_unmute(key),
            Next::Close => self.close(key),
        }
        if unsent_bytes > unsent_before {
            self.shed_slow_readers();
        }
    }

    fn await_unmute(&mut self, key: usize) {
        let entry = &mut self.entries[key];
        if entry.unmute_at_ms.is_none() {
            let at_ms = entry.connection.muted_until_ms.load(Relaxed);
            entry.unmute_at_ms = Some(at_ms);
            self.muted.insert((at_ms, key));
        }
    }

    fn unmute_due(&mut self) {
        while let Some(&(at_ms, key)) = self.muted.first()
            && at_ms <= self.shared.clock.monotonic_ms()
        {
            self.muted.pop_first();
            let entry = &mut self.entries[key];
            entry.unmute_at_ms = None;
            // If a handler has prolonged the mute, the turn finds that out.
            let _ = entry.connection.muted_until_ms.compare_exchange(at_ms, 0, Relaxed, Relaxed);
            self.mark_ready(key);
        }
    }

    /// Closes those that have held the most for the longest, until the unsent answers fit this
    /// processor's share. The largest is left out of the sum, so that any one answer can be sent.
    fn shed_slow_readers(&mut self) {
        let config = &self.shared.config;
        let share = config.limits.max_unsent_bytes / config.processors_per_listener;
        while self.unsent_bytes > share {
            let largest = self.entries.iter().map(|(_, entry)| entry.unsent_bytes).max();
            if self.unsent_bytes - largest.unwrap_or(0) <= share {
                return;
            }
            let burden = |entry: &Entry| {
                entry.unsent_bytes as u128 * ((self.woke_at - entry.unsent_since).as_micros() + 1)
            };
            let Some((key, entry)) = self.entries.iter().max_by_key(|(_, entry)| burden(entry))
            else {
                return;
            };
            let cause = format!(
                "it was slow to read an answer of {} bytes, and klamm.unsent.max.response.bytes is used up",
                entry.unsent_bytes
            );
            self.close_for(key, cause);
        }
    }

    fn close_all(&mut self, of_brokers: bool) {
        let meant =
            self.entries.iter().filter(|(_, it)| it.connection.is_from_broker() == of_brokers);
        for key in meant.map(|(key, _)| key).collect::<Vec<_>>() {
            self.close(key);
        }
    }

    fn close_for(&mut self, key: usize, cause: String) {
        if let Some(session) = &mut *self.entries[key].connection.session.lock() {
            session.fault = Some(cause);
        }
        self.close(key);
    }

    fn close(&mut self, key: usize) {
        self.set_starved(key, None);
        let Entry { connection, unmute_at_ms, unsent_bytes, .. } = self.entries.remove(key);
        self.unsent_bytes -= unsent_bytes;
        if let Some(at_ms) = unmute_at_ms {
            self.muted.remove(&(at_ms, key));
        }
        let Some(mut session) = connection.session.lock().take() else { return };
        session.transport.close();
        // A child that the host is spawning can hold a copy of the descriptor, and keep it watched.
        let _ = self.poll.registry().deregister(&mut session.transport.stream);
        if let Some(cause) = session.fault.take() {
            let (listener, peer) = (self.listener, connection.peer);
            self.shared.channel.notify(Notice::Closed { listener, peer, cause });
        }
        session.report_end(&connection, &mut self.inbound);
    }

    /// Closes the connections whose clients have taken too long.
    fn sweep(&mut self) {
        let now_ms = self.shared.clock.monotonic_ms();
        if now_ms - self.swept_at_ms < SWEEP_INTERVAL_MS {
            return;
        }
        self.swept_at_ms = now_ms;
        let mut expired = Vec::new();
        for (key, entry) in &mut self.entries {
            let Some(session) = &mut *entry.connection.session.lock() else { continue };
            // A mute can last for days, and must not keep a client that has left for that long.
            let is_muted = entry.unmute_at_ms.is_some() && !session.peer_hung_up;
            let is_held_up = entry.starved_in.is_some() || is_muted;
            let was_held_up = mem::replace(&mut entry.was_held_up, is_held_up) || is_held_up;
            let conduct = session.take_conduct(&entry.connection, was_held_up);
            let verdict =
                entry.patience.judge(conduct, &self.shared.config.limits.timeouts, now_ms);
            expired.extend(verdict.err().map(|overdue| (key, overdue)));
        }
        for (key, overdue) in expired {
            match overdue {
                Overdue::Idle => self.close(key),
                _ => self.close_for(key, overdue.to_string()),
            }
        }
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
