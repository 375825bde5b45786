use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::mem;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;

use crate::admission::ConnectionPermit;
use crate::capacity::Capacity;
use crate::frame::{api_key_of, login_api_key_of};
use crate::framer::{FrameError, Framer, READ_BYTES, Read};
use crate::lane::Lane;
use crate::mailbox::Mailbox;
use crate::metrics::RequestTimes;
use crate::outbox::{Outbox, Progress};
use crate::patience::Conduct;
use crate::pipeline::Pipeline;
use crate::transport::Transport;
use crate::{
    Action, Frame, Inbound, NetworkLimits, PRODUCE_API_KEY, Reply, Request, RequestChannel,
    RequestMetrics, Responder,
};

/// What a connection may read and write before the processor turns to the others.
pub(crate) const TURN_BUDGET_BYTES: usize = 2 << 20;
/// About what the outbox keeps for a file range.
const RANGE_OVERHEAD_BYTES: usize = 128;

thread_local! {
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(Vec::with_capacity(READ_BYTES));
}

pub(crate) struct Connection {
    /// Never reused, so that a late reply cannot reach another client.
    pub(crate) id: u64,
    pub(crate) listener: usize,
    pub(crate) peer: SocketAddr,
    /// Its place among its processor's connections.
    pub(crate) key: usize,
    pub(crate) mailbox: Arc<Mailbox>,
    /// The client's, verified, in DER. It is set before the first request is admitted.
    pub(crate) certificate: OnceLock<Box<[u8]>>,
    /// A handler has found it to be another broker's.
    pub(crate) is_prioritized: AtomicBool,
    /// A handler has accepted its login, or its listener asks for none.
    pub(crate) is_logged_in: AtomicBool,
    /// 0 unless it is muted. A handler sets it, and the processor clears it.
    pub(crate) muted_until_ms: AtomicU64,
    /// `None` once closed. Only the processor waits for this lock.
    pub(crate) session: Mutex<Option<Session>>,
}

/// What a connection needs next from its processor.
pub(crate) enum Next {
    /// Nothing until the socket or a handler has news.
    Wait,
    AnotherTurn,
    RoomInQueue(Lane),
    EndOfMute,
    Close,
}

pub(crate) struct Session {
    pub(crate) transport: Transport,
    _permit: ConnectionPermit,
    framer: Framer,
    pipeline: Pipeline<(Action, RequestTimes)>,
    outbox: Outbox,
    /// Of the answers in the outbox.
    unwritten: Vec<RequestTimes>,
    /// The memory that they took.
    pub(crate) unwritten_bytes: usize,
    /// Until it has logged in, the size that its requests may have afterwards.
    max_bytes_after_login: Option<usize>,
    /// Readiness is reported once, so it is remembered until it has been used up.
    pub(crate) readable: bool,
    pub(crate) writable: bool,
    pub(crate) peer_hung_up: bool,
    /// What its first bytes asked for. `None` until they are read.
    claimed_lane: Option<Lane>,
    /// Nothing more will be read. The connection closes once what was read has been answered.
    input_ended: bool,
    /// Nothing more will be written after the outbox.
    output_ended: bool,
    told_handlers_of_hang_up: bool,
    told_handlers_of_end: bool,
    /// Why the broker is closing the connection, when that is worth a line in the log.
    pub(crate) fault: Option<String>,
    /// Whether any byte moved since [`Self::take_conduct`].
    active: bool,
    received_bytes: u64,
}

impl Connection {
    /// As far as its requests have shown. Only its processor may ask.
    pub(crate) fn is_from_broker(&self) -> bool {
        self.is_prioritized.load(Relaxed)
            || self.session.lock().as_ref().is_some_and(|it| it.claimed_lane == Some(Lane::Brokers))
    }

    /// Writes `replies` on the caller's thread, or takes none of them if that needs waiting.
    /// Returns false if it has left the connection with work for its processor.
    pub(crate) fn try_reply_directly(
        &self,
        replies: impl Iterator<Item = Reply>,
        metrics: &RequestMetrics,
    ) -> bool {
        let Some(mut guard) = self.session.try_lock() else { return true };
        // An earlier answer may hold a range that is large, or no longer in the page cache.
        let Some(session) = guard.as_mut().filter(|it| it.has_sent_all()) else { return true };
        replies.for_each(|reply| session.accept(reply));
        let mut budget = TURN_BUDGET_BYTES;
        session.write(metrics, &mut budget) == Progress::Done
            && session.framer.complete.is_empty()
            && !(session.input_ended || session.output_ended)
            // It may be waiting for room in the lane that it had before this request.
            && !(session.readable && self.is_prioritized.load(Relaxed))
    }
}

impl Session {
    pub(crate) fn new(
        transport: Transport,
        permit: ConnectionPermit,
        limits: &NetworkLimits,
        listener: usize,
    ) -> Self {
        let (own, max_bytes) = (&limits.listeners[listener], limits.max_request_bytes);
        Self {
            transport,
            _permit: permit,
            framer: own.max_login_bytes.map_or(Framer::for_requests(max_bytes), Framer::for_login),
            max_bytes_after_login: own.max_login_bytes.and(Some(max_bytes)),
            pipeline: Pipeline::default(),
            outbox: Outbox::default(),
            unwritten: Vec::new(),
            unwritten_bytes: 0,
            readable: false,
            writable: true,
            peer_hung_up: false,
            claimed_lane: (!own.trusts_client_id).then_some(Lane::Clients),
            input_ended: false,
            output_ended: false,
            told_handlers_of_hang_up: false,
            told_handlers_of_end: false,
            fault: None,
            active: true,
            received_bytes: 0,
        }
    }

    pub(crate) fn accept(&mut self, Reply { responder, action }: Reply) {
        self.pipeline.answer(responder.sequence, (action, responder.times));
        while !self.output_ended
            && let Some((action, times)) = self.pipeline.next_answer()
        {
            self.unwritten.push(times);
            self.output_ended = matches!(action, Action::SendAndClose(_) | Action::Close);
            if let Action::Send(response) | Action::SendAndClose(response) = action {
                self.unwritten_bytes +=
                    response.bytes.len() + response.ranges.len() * RANGE_OVERHEAD_BYTES;
                self.outbox.push(response);
            }
        }
    }

    /// Writes what has been answered, then reads and admits requests into `inbound`.
    pub(crate) fn turn(
        &mut self,
        connection: &Arc<Connection>,
        channel: &RequestChannel,
        inbound: &mut Vec<Inbound>,
    ) -> Next {
        let mut budget = TURN_BUDGET_BYTES;
        if self.write(&channel.metrics, &mut budget) == Progress::OutOfBudget {
            return Next::AnotherTurn;
        }
        if !self.output_ended {
            let next = self.read(connection, channel, inbound, budget);
            if !self.input_ended || !self.framer.complete.is_empty() {
                // Else a parked request would keep those behind it, and the socket, waiting.
                if self.peer_hung_up
                    && self.pipeline.awaits_handlers()
                    && !mem::replace(&mut self.told_handlers_of_hang_up, true)
                {
                    inbound.push(Inbound::HungUp { connection_id: connection.id });
                }
                return next;
            }
            self.report_end(connection, inbound);
        }
        let answered = self.output_ended || !self.pipeline.awaits_handlers();
        if answered && self.has_sent_all() { Next::Close } else { Next::Wait }
    }

    /// Tells the handlers, once, that no request will follow, so that they stop waiting for it.
    pub(crate) fn report_end(&mut self, connection: &Connection, inbound: &mut Vec<Inbound>) {
        if self.pipeline.has_admitted_any() && !self.told_handlers_of_end {
            self.told_handlers_of_end = true;
            inbound.push(Inbound::Disconnected { connection_id: connection.id });
        }
    }

    /// Whether the client has done all that comes before its ordinary requests.
    fn is_set_up(&self, connection: &Connection) -> bool {
        connection.is_logged_in.load(Relaxed) && !self.transport.is_handshaking()
    }

    fn has_sent_all(&self) -> bool {
        self.outbox.is_empty() && !self.transport.has_unsent()
    }

    /// What it has done since the last call.
    pub(crate) fn take_conduct(&mut self, connection: &Connection, was_held_up: bool) -> Conduct {
        // Then the client is not to blame for the silence.
        let awaits_handlers = self.pipeline.awaits_handlers() && self.has_sent_all();
        let is_behind_appends =
            awaits_handlers && self.pipeline.awaits_produce() && !self.framer.complete.is_empty();
        Conduct {
            is_set_up: self.is_set_up(connection),
            is_active: mem::take(&mut self.active) || awaits_handlers,
            was_held_up: was_held_up || is_behind_appends,
            arriving: self.framer.arriving(),
            received_bytes: mem::take(&mut self.received_bytes),
            contested_bytes: self.framer.contested_bytes() as u64,
        }
    }

    fn write(&mut self, metrics: &RequestMetrics, budget: &mut usize) -> Progress {
        if self.unwritten.is_empty() && !self.transport.has_unsent() {
            return Progress::Done;
        }
        if !self.writable {
            return Progress::Blocked;
        }
        self.active = true;
        let written = SCRATCH
            .with_borrow_mut(|scratch| self.transport.write(&mut self.outbox, scratch, budget));
        let progress = written.unwrap_or_else(|error| {
            self.note(&error);
            self.outbox = Outbox::default();
            self.output_ended = true;
            Progress::Done
        });
        self.writable = progress != Progress::Blocked;
        if progress == Progress::Done {
            let now = Instant::now();
            self.unwritten.drain(..).for_each(|times| metrics.record_sent(&times, now));
            self.unwritten_bytes = 0;
            self.pipeline.all_written();
        }
        progress
    }

    fn read(
        &mut self,
        connection: &Arc<Connection>,
        channel: &RequestChannel,
        inbound: &mut Vec<Inbound>,
        mut budget: usize,
    ) -> Next {
        if let Some(max_bytes) = self.max_bytes_after_login
            && connection.is_logged_in.load(Relaxed)
        {
            self.max_bytes_after_login = None;
            self.framer.end_login(max_bytes);
        }
        loop {
            // A large request that has begun is let through, or it would keep others out.
            if connection.muted_until_ms.load(Relaxed) != 0 && !self.framer.has_reservation() {
                return Next::EndOfMute;
            }
            if let Some(next) = self.admit(connection, channel, inbound) {
                return next;
            }
            if self.input_ended || !self.readable {
                return Next::Wait;
            }
            if budget == 0 {
                return Next::AnotherTurn;
            }
            let lane = self.lane(connection);
            match self.read_once(connection, channel.capacity(lane)) {
                Ok(Some(bytes)) => {
                    self.received_bytes += bytes as u64;
                    budget = budget.saturating_sub(bytes);
                }
                Ok(None) => return Next::RoomInQueue(lane),
                Err(error) => {
                    self.fault = Some(error.to_string());
                    self.end_input();
                }
            }
        }
    }

    /// Moves whole requests to `inbound`. If one has to stay, says what it waits for.
    fn admit(
        &mut self,
        connection: &Arc<Connection>,
        channel: &RequestChannel,
        inbound: &mut Vec<Inbound>,
    ) -> Option<Next> {
        let mut now = None;
        let precedes_login = self.max_bytes_after_login.is_some();
        loop {
            let request = &self.framer.complete.front()?.bytes;
            let api_key =
                if precedes_login { login_api_key_of(request) } else { api_key_of(request) };
            let is_produce = api_key == PRODUCE_API_KEY;
            if !self.writable || !self.pipeline.can_admit(is_produce) {
                return Some(Next::Wait);
            }
            // A Produce needs room with the I/O threads, whoever sends it. Every other request
            // runs alone, so none can overtake an earlier one of its connection.
            let lane = if is_produce { Lane::Clients } else { self.lane(connection) };
            let capacity = channel.capacity(lane);
            if !capacity.try_admit(request.len()) {
                return Some(Next::RoomInQueue(lane));
            }
            let bytes = self.framer.complete.pop_front()?.bytes;
            inbound.push(Inbound::Request(Request {
                lane,
                frame: Frame::admitted(bytes, capacity, precedes_login),
                responder: Responder {
                    connection: Arc::clone(connection),
                    sequence: self.pipeline.admit(is_produce),
                    times: RequestTimes::enqueued_at(
                        *now.get_or_insert_with(Instant::now),
                        api_key,
                        lane,
                    ),
                },
            }));
        }
    }

    fn lane(&self, connection: &Connection) -> Lane {
        match self.claimed_lane {
            _ if connection.is_prioritized.load(Relaxed) => Lane::Brokers,
            Some(claimed) if !self.pipeline.has_admitted_any() => claimed,
            _ => Lane::Clients,
        }
    }

    /// The bytes read, or `None` when the queue has no room for more.
    fn read_once(
        &mut self,
        connection: &Connection,
        capacity: &Arc<Capacity>,
    ) -> Result<Option<usize>, FrameError> {
        // The first read needs no room, because it shows whose room to ask for. Nor does a
        // handshake, which has a deadline.
        let is_first = self.claimed_lane.is_none() || self.transport.is_handshaking();
        if !is_first && (!capacity.has_room() || !self.framer.reserve(capacity)) {
            return Ok(None);
        }
        let (Transport { stream, tls }, framer) = (&mut self.transport, &mut self.framer);
        let mut framed = Ok(());
        let mut frame = |framer: &mut Framer, bytes: &[u8]| {
            self.claimed_lane.get_or_insert_with(|| Lane::claimed_by(bytes));
            if framed.is_ok() {
                framed = framer.push(bytes, capacity);
            }
        };
        let read = match tls {
            None => SCRATCH.with_borrow_mut(|scratch| {
                framer.read(stream, scratch).inspect(|_| frame(framer, scratch))
            }),
            Some(tls) => {
                let read = tls.read(stream, framer.wanted_bytes(), |bytes| frame(framer, bytes));
                if let Some(certificate) = tls.peer_certificate() {
                    connection.certificate.get_or_init(|| certificate.into());
                }
                read
            }
        };
        let mut received = 0;
        match read {
            Ok(Read { bytes: 0, .. }) => self.end_input(),
            Ok(Read { bytes, is_short }) => {
                received = bytes;
                self.active = true;
                self.readable = !is_short || self.peer_hung_up;
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => self.readable = false,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => {
                self.note(&error);
                self.end_input();
            }
        }
        framed.map(|()| Some(received))
    }

    fn end_input(&mut self) {
        self.input_ended = true;
        self.framer.drop_partial();
    }

    /// Clients come and go; only other errors are faults.
    fn note(&mut self, error: &io::Error) {
        use ErrorKind::{BrokenPipe, ConnectionReset, NotConnected};
        if !matches!(error.kind(), BrokenPipe | ConnectionReset | NotConnected) {
            self.fault = Some(error.to_string());
        }
    }
}
