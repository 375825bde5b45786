use std::net::SocketAddr;
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;
use std::{io, iter};

use crate::RequestChannel;
use crate::connection::Connection;
use crate::mailbox::{Command, Mailbox};
use crate::metrics::RequestTimes;

/// A larger answer takes longer to write than a processor takes to wake.
const MAX_DIRECT_BYTES: u64 = 16 << 10;

/// Bytes of a file that stays open for as long as the range lives.
pub trait FileRange: Send {
    fn size(&self) -> u64;
    /// The descriptor and the range's position in it, where `sendfile` can be used.
    fn descriptor(&self) -> Option<(BorrowedFd<'_>, u64)>;
    fn read_at(&self, offset_in_range: u64, buffer: &mut [u8]) -> io::Result<()>;
}

/// An encoded answer with its size prefix, and the file ranges that belong inside it.
#[derive(Default)]
pub struct Response {
    pub bytes: Vec<u8>,
    /// Each goes before the byte with that index. In ascending order.
    pub ranges: Vec<(usize, Box<dyn FileRange>)>,
}

pub enum Action {
    Send(Response),
    /// Closes the connection once this answer is written.
    SendAndClose(Response),
    NoOp,
    /// Closes the connection once the earlier answers are written.
    Close,
}

/// The way back to a request's connection, and to its place in the order of answers.
pub struct Responder {
    pub(crate) connection: Arc<Connection>,
    pub(crate) sequence: u64,
    pub(crate) times: RequestTimes,
}

pub struct Reply {
    pub responder: Responder,
    pub action: Action,
}

impl Responder {
    pub fn connection_id(&self) -> u64 {
        self.connection.id
    }

    /// The listener's index among those that the server was started with.
    pub fn listener(&self) -> usize {
        self.connection.listener
    }

    pub fn peer(&self) -> SocketAddr {
        self.connection.peer
    }

    /// In DER, if the client showed one in its TLS handshake.
    pub fn certificate(&self) -> Option<&[u8]> {
        self.connection.certificate.get().map(|certificate| &**certificate)
    }

    /// Sends the connection's later requests through the room that is kept for other brokers.
    pub fn prioritize(&self) {
        self.connection.is_prioritized.store(true, Relaxed);
    }

    /// Lifts the limits that hold until a login, from the connection's next request on.
    pub fn mark_logged_in(&self) {
        self.connection.is_logged_in.store(true, Relaxed);
    }

    /// No further request of the connection is read or queued before this time of the clock.
    pub fn mute_until(&self, monotonic_ms: u64) {
        self.connection.muted_until_ms.fetch_max(monotonic_ms, Relaxed);
    }

    /// Ends the request's local time: from here on it waits for others.
    pub fn mark_locally_complete(&mut self) {
        self.times.locally_complete.get_or_insert_with(Instant::now);
    }
}

impl Action {
    fn is_small(&self) -> bool {
        let (Action::Send(response) | Action::SendAndClose(response)) = self else { return true };
        let range_bytes: u64 = response.ranges.iter().map(|(_, range)| range.size()).sum();
        response.bytes.len() as u64 + range_bytes <= MAX_DIRECT_BYTES
    }
}

/// Hands `replies` to their processors, with one wake-up for each. When the handlers have nothing
/// else to do, the caller's thread tries the write itself and saves that wake-up.
pub fn send_replies(replies: &mut Vec<Reply>, channel: &RequestChannel) {
    let now = Instant::now();
    let direct = channel.queued_requests() == 0;
    let mut to_wake: Vec<Arc<Mailbox>> = Vec::new();
    replies.iter().for_each(|reply| channel.metrics.record_reply(&reply.responder.times, now));
    replies.sort_by_key(|reply| reply.responder.connection.id);
    let mut replies = replies.drain(..).peekable();
    while let Some(first) = replies.peek() {
        let connection = Arc::clone(&first.responder.connection);
        let is_ours = |reply: &Reply| reply.responder.connection.id == connection.id;
        let small = iter::from_fn(|| replies.next_if(|it| is_ours(it) && it.action.is_small()));
        let mut commands = Vec::new();
        if direct && !connection.try_reply_directly(small, &channel.metrics) {
            commands.push(Command::Resume(Arc::clone(&connection)));
        }
        commands.extend(iter::from_fn(|| replies.next_if(is_ours)).map(Command::Reply));
        let mailbox = &connection.mailbox;
        if !commands.is_empty() && !to_wake.iter().any(|listed| Arc::ptr_eq(listed, mailbox)) {
            to_wake.push(Arc::clone(mailbox));
        }
        mailbox.put(commands);
    }
    for mailbox in to_wake {
        mailbox.doorbell.ring();
    }
}
