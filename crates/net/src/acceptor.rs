use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use mio::{Events, Interest, Poll, Token, Waker};

use crate::mailbox::{Command, Mailbox};
use crate::server::Shared;
use crate::{Listener, Notice};

const SOCKET: Token = Token(0);
const STOP: Token = Token(1);
/// How long clients stay in the backlog before the acceptor tries again.
const BACK_OFF: Duration = Duration::from_millis(20);
const COMPLAINT_INTERVAL_MS: u64 = 10_000;
/// Then it looks at its other socket, and whether it must stop.
const ACCEPTS_PER_TURN: usize = 64;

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
            timeout = None;
            for socket in 0..self.listener.sockets.len() {
                match self.accept_some(socket) {
                    Ok(true) => {}
                    Ok(false) => timeout = Some(Duration::ZERO),
                    Err(cause) => {
                        self.complain(cause);
                        timeout = Some(BACK_OFF);
                    }
                }
            }
            // Under a creation rate, the first socket could otherwise take all of it.
            self.listener.sockets.rotate_left(1);
        }
    }

    /// Returns whether the backlog is empty, or fails with the reason why clients must stay in it.
    fn accept_some(&mut self, socket: usize) -> Result<bool, String> {
        let (Shared { admission, channel, clock, .. }, listener) = (&*self.shared, self.index);
        for _ in 0..ACCEPTS_PER_TURN {
            let now_ms = clock.monotonic_ms();
            if let Some(rate) = admission.exhausted_rate(listener, now_ms) {
                return Err(format!("max.connection.creation.rate allows {rate} a second"));
            }
            match self.listener.sockets[socket].accept() {
                Ok((stream, peer)) => match admission.admit(listener, peer.ip(), now_ms) {
                    Ok(permit) => {
                        let processor = &self.processors[self.accepted % self.processors.len()];
                        processor.send(Command::Adopt(stream, peer, permit));
                        self.accepted += 1;
                    }
                    Err(refusal) => {
                        let cause = refusal.to_string();
                        channel.notify(Notice::Closed { listener, peer, cause });
                    }
                },
                Err(error) => match error.kind() {
                    ErrorKind::WouldBlock => return Ok(true),
                    ErrorKind::Interrupted | ErrorKind::ConnectionAborted => {}
                    _ => return Err(error.to_string()),
                },
            }
        }
        Ok(false)
    }

    fn complain(&mut self, cause: String) {
        let now_ms = self.shared.clock.monotonic_ms();
        if now_ms >= self.quiet_until_ms {
            self.quiet_until_ms = now_ms + COMPLAINT_INTERVAL_MS;
            self.shared.channel.notify(Notice::NotAccepting { listener: self.index, cause });
        }
    }
}
