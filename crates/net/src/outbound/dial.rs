use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};
use std::vec;

use mio::net::TcpStream;
use mio::{Interest, Registry, Token};
use socket2::SockRef;

use super::Closure;
use crate::listener::is_missing_family;

/// How long an address may stay silent while another is left to try. It allows for one lost SYN.
/// The last address gets as long as the caller waits.
const ADDRESS_TIMEOUT: Duration = Duration::from_millis(1500);

/// Tries a host's addresses, one after the other.
pub(super) struct Dial {
    token: Token,
    left: vec::IntoIter<SocketAddr>,
    attempt: Option<(TcpStream, SocketAddr, Instant)>,
    failures: Vec<(SocketAddr, io::Error)>,
}

impl Dial {
    pub(super) fn new(token: Token, addresses: Vec<SocketAddr>) -> Self {
        Self { token, left: addresses.into_iter(), attempt: None, failures: Vec::new() }
    }

    /// When the present address is given up.
    pub(super) fn deadline(&self) -> Option<Instant> {
        let (_, _, began) = self.attempt.as_ref().filter(|_| self.left.len() > 0)?;
        Some(*began + ADDRESS_TIMEOUT)
    }

    /// Gives the socket, still registered, once it is connected. A spare call does no harm.
    pub(super) fn advance(&mut self, registry: &Registry) -> Result<Option<TcpStream>, Closure> {
        loop {
            let is_overdue = self.deadline().is_some_and(|deadline| deadline <= Instant::now());
            if let Some((stream, address, _)) = &self.attempt {
                let error = match is_connected(stream) {
                    Ok(true) => return Ok(self.attempt.take().map(|(stream, ..)| stream)),
                    Ok(false) if is_overdue => ErrorKind::TimedOut.into(),
                    Ok(false) => return Ok(None),
                    Err(error) => error,
                };
                self.failures.push((*address, error));
                self.abandon(registry);
            }
            let address = self.left.next().ok_or_else(|| self.closure())?;
            match begin(address, registry, self.token) {
                Ok(stream) => self.attempt = Some((stream, address, Instant::now())),
                Err(error) => self.failures.push((address, error)),
            }
        }
    }

    pub(super) fn abandon(&mut self, registry: &Registry) {
        if let Some((mut stream, ..)) = self.attempt.take() {
            // A child that the host is spawning can hold a copy of the descriptor.
            let _ = registry.deregister(&mut stream);
        }
    }

    fn closure(&self) -> Closure {
        // `localhost` has an IPv6 address even where there is no IPv6.
        let errors = self.failures.iter().map(|(_, error)| error);
        let mut errors = errors.filter(|error| !is_missing_family(error)).peekable();
        let refused = errors.peek().is_some()
            && errors.all(|error| error.kind() == ErrorKind::ConnectionRefused);
        let causes = self.failures.iter().map(|(address, error)| format!("{address}: {error}"));
        let causes = causes.collect::<Vec<_>>().join("; ");
        Closure { refused, message: format!("it cannot be reached ({causes})") }
    }
}

fn begin(address: SocketAddr, registry: &Registry, token: Token) -> io::Result<TcpStream> {
    let mut stream = TcpStream::connect(address)?;
    registry.register(&mut stream, token, Interest::READABLE | Interest::WRITABLE)?;
    Ok(stream)
}

fn is_connected(stream: &TcpStream) -> io::Result<bool> {
    let peer = match stream.peer_addr() {
        Ok(peer) => peer,
        Err(error) => {
            return match stream.take_error()? {
                Some(cause) => Err(cause),
                None if error.kind() == ErrorKind::NotConnected => Ok(false),
                None => Err(error),
            };
        }
    };
    let socket = SockRef::from(stream);
    // Dialling a free port of this machine can draw that very port, and connect it to itself.
    // A reset frees it at once for the broker that is about to listen there.
    if peer == stream.local_addr()? {
        socket.set_linger(Some(Duration::ZERO))?;
        return Err(ErrorKind::ConnectionRefused.into());
    }
    socket.set_tcp_nodelay(true)?;
    socket.set_keepalive(true)?;
    Ok(true)
}

/// They lean on how Linux answers a dial: macOS ignores one to a port that is only bound.
#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use mio::{Events, Poll};
    use socket2::{Domain, Socket, Type};
    use std::net::Ipv4Addr;

    /// It refuses until it is told to listen.
    fn bound() -> (Socket, SocketAddr) {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into()).unwrap();
        let address = socket.local_addr().unwrap().as_socket().unwrap();
        (socket, address)
    }

    /// Linux ignores a dial while the backlog is full.
    fn silent() -> (impl Sized, SocketAddr) {
        let (socket, address) = bound();
        socket.listen(0).unwrap();
        ((socket, std::net::TcpStream::connect(address).unwrap()), address)
    }

    fn dial(addresses: &[SocketAddr]) -> Result<TcpStream, Closure> {
        let (mut poll, mut events) = (Poll::new().unwrap(), Events::with_capacity(1));
        let mut dial = Dial::new(Token(1), addresses.to_vec());
        loop {
            if let Some(stream) = dial.advance(poll.registry())? {
                return Ok(stream);
            }
            let timeout = dial.deadline().map(|at| at.saturating_duration_since(Instant::now()));
            poll.poll(&mut events, timeout).unwrap();
        }
    }

    #[test]
    fn is_refused_only_when_every_address_refuses() {
        let ((_first, first), (socket, second)) = (bound(), bound());
        let Closure { refused, message } = dial(&[first, second]).unwrap_err();
        assert!(refused);
        assert!(message.contains(&first.to_string()) && message.contains(&second.to_string()));
        socket.listen(1).unwrap();
        let stream = dial(&[first, second]).unwrap();
        assert_eq!(stream.peer_addr().unwrap(), second);
        assert!(stream.nodelay().unwrap());
    }

    #[test]
    fn a_socket_that_reached_itself_was_refused() {
        let (socket, address) = bound();
        socket.connect(&address.into()).unwrap();
        let error = is_connected(&TcpStream::from_std(socket.into())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ConnectionRefused);
    }

    #[test]
    fn a_silent_address_gives_way_to_the_next_and_is_no_refusal() {
        let ((_silent, first), (_refusing, second)) = (silent(), bound());
        let Closure { refused, message } = dial(&[first, second]).unwrap_err();
        assert!(!refused);
        assert!(message.contains("timed out") && message.contains("refused"), "{message}");
    }
}
