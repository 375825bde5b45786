use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use mio::{Events, Interest, Poll, Token, Waker};

use crate::mailbox::{Command, Mailbox};
use crate::server::Shared;
use crate::{Listener, Notice};

const SOCKET: Token = Token(0);
const STOP: Token = Token(1);
/// How long clients stay in the backlog before the acceptor tries again for a free descriptor.
const BACK_OFF: Duration = Duration::from_millis(20);
const COMPLAINT_INTERVAL_MS: u64 = 10_000;

/// One of the connections that `max.connections` allows.
pub(crate) struct ConnectionPermit(Arc<AtomicUsize>);

impl ConnectionPermit {
    fn acquire(open: &Arc<AtomicUsize>, max: usize) -> Option<Self> {
        open.fetch_update(SeqCst, SeqCst, |count| (count < max).then_some(count + 1)).ok()?;
        Some(Self(Arc::clone(open)))
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

/// Takes a listener's new connections and deals them to its processors in turn.
pub(crate) struct Acceptor {
    shared: Arc<Shared>,
    index: usize,
    listener: Listener,
    poll: Poll,
    processors: Vec<Arc<Mailbox>>,
    accepted: usize,
    quiet_until_ms: u64,
}

impl Acceptor {
    /// The waker stops it.
    pub(crate) fn new(
        shared: Arc<Shared>,
        index: usize,
        mut listener: Listener,
        processors: Vec<Arc<Mailbox>>,
    ) -> io::Result<(Self, Waker)> {
        let poll = Poll::new()?;
        let stop = Waker::new(poll.registry(), STOP)?;
        for socket in &mut listener.sockets {
            poll.registry().register(socket, SOCKET, Interest::READABLE)?;
        }
        let (accepted, quiet_until_ms) = (0, 0);
        Ok((Self { shared, index, listener, poll, processors, accepted, quiet_until_ms }, stop))
    }

    pub(crate) fn run(mut self) {
        let mut events = Events::with_capacity(4);
        let mut timeout = None;
        loop {
            match self.poll.poll(&mut events, timeout) {
                Err(error) if error.kind() != ErrorKind::Interrupted => {
                    panic!("poll failed: {error}")
                }
                _ if events.iter().any(|event| event.token() == STOP) => return,
                _ => {}
            }
            let outcome = (0..self.listener.sockets.len()).try_for_each(|at| self.accept_all(at));
            timeout = outcome.err().map(|cause| {
                self.complain(cause);
                BACK_OFF
            });
        }
    }

    /// Fails with the reason why clients must stay in the backlog for now.
    fn accept_all(&mut self, socket: usize) -> Result<(), String> {
        let config = &self.shared.config;
        let mut max = config.max_connections;
        if config.broker_listener == Some(self.index) {
            max += config.spare_broker_connections;
        }
        loop {
            let permit =
                ConnectionPermit::acquire(&self.shared.open_connections, max).ok_or_else(|| {
                    format!(
                        "{max} are open, all that max.connections and the open-file limit allow"
                    )
                })?;
            match self.listener.sockets[socket].accept() {
                Ok((stream, peer)) => {
                    let processor = &self.processors[self.accepted % self.processors.len()];
                    processor.send(Command::Adopt(stream, peer, permit));
                    self.accepted += 1;
                }
                Err(error) => match error.kind() {
                    ErrorKind::WouldBlock => return Ok(()),
                    ErrorKind::Interrupted | ErrorKind::ConnectionAborted => {}
                    _ => return Err(error.to_string()),
                },
            }
        }
    }

    fn complain(&mut self, cause: String) {
        let now_ms = self.shared.clock.monotonic_ms();
        if now_ms >= self.quiet_until_ms {
            self.quiet_until_ms = now_ms + COMPLAINT_INTERVAL_MS;
            self.shared.channel.notify(Notice::NotAccepting { listener: self.index, cause });
        }
    }
}
