use std::io::{self, ErrorKind, Write};

use mio::net::TcpStream;
use parking_lot::Mutex;

use crate::capacity::Capacity;
use crate::framer::{FrameError, Framer, Read};
use crate::tls::TlsSession;

/// An open connection's bytes. Both threads reach the socket only through it.
pub(super) struct Wire {
    stream: TcpStream,
    /// Held for one read or write, so the handlers' thread never waits for a whole response.
    tls: Option<Mutex<Box<TlsSession>>>,
}

impl Wire {
    pub(super) fn new(stream: TcpStream, mut tls: Option<Box<TlsSession>>) -> io::Result<Self> {
        if let Some(tls) = &mut tls {
            tls.begin(&stream)?;
        }
        Ok(Self { stream, tls: tls.map(Mutex::new) })
    }

    pub(super) fn is_handshaking(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| tls.lock().is_handshaking())
    }

    /// Writes what the socket takes now, and gives how much that was.
    pub(super) fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        let mut written = 0;
        while written < bytes.len() {
            let outcome = match &self.tls {
                Some(tls) => tls.lock().write(&self.stream, &bytes[written..], false),
                None => (&self.stream).write(&bytes[written..]),
            };
            match outcome {
                Ok(bytes) => written += bytes,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
        }
        Ok(written)
    }

    /// Writes the records that wait, until the socket is full.
    pub(super) fn flush(&self) -> io::Result<()> {
        match self.tls.as_ref().map(|tls| tls.lock().flush(&self.stream)) {
            Some(Err(error)) if error.kind() != ErrorKind::WouldBlock => Err(error),
            _ => Ok(()),
        }
    }

    /// Reads once into `framer`. Gives also whether that could make sense of it.
    pub(super) fn read(
        &self,
        framer: &mut Framer,
        scratch: &mut Vec<u8>,
        capacity: &Capacity,
    ) -> io::Result<(Read, Result<(), FrameError>)> {
        let Some(tls) = &self.tls else {
            return Ok((framer.read(&self.stream, scratch)?, framer.push(scratch, capacity)));
        };
        let (wanted, mut framed) = (framer.wanted_bytes(), Ok(()));
        let read = tls.lock().read(&self.stream, wanted, |content| {
            if framed.is_ok() {
                framed = framer.push(content, capacity);
            }
        })?;
        Ok((read, framed))
    }

    /// Gives the socket back.
    pub(super) fn close(self) -> TcpStream {
        if let Some(tls) = self.tls {
            tls.into_inner().close(&self.stream);
        }
        self.stream
    }
}
