use std::io::{self, ErrorKind};

use mio::net::TcpStream;

use crate::outbox::{Outbox, Progress};
use crate::tls::{TlsSession, TlsSink};

/// An accepted socket, and its TLS if the listener has that.
pub(crate) struct Transport {
    pub(crate) stream: TcpStream,
    pub(crate) tls: Option<Box<TlsSession>>,
}

impl Transport {
    pub(crate) fn is_handshaking(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| tls.is_handshaking())
    }

    /// Whether it holds encrypted bytes that the socket has not taken.
    pub(crate) fn has_unsent(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| tls.has_unsent())
    }

    pub(crate) fn write(
        &mut self,
        outbox: &mut Outbox,
        scratch: &mut Vec<u8>,
        budget: &mut usize,
    ) -> io::Result<Progress> {
        let Some(tls) = &mut self.tls else {
            return outbox.write(&mut self.stream, scratch, budget);
        };
        match tls.flush(&self.stream) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(Progress::Blocked),
            flushed => flushed?,
        }
        outbox.write(&mut TlsSink(tls, &self.stream), scratch, budget)
    }

    pub(crate) fn close(&mut self) {
        if let Some(tls) = &mut self.tls {
            tls.close(&self.stream);
        }
    }
}
