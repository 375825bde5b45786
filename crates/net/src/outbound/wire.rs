use std::io::{self, ErrorKind, Write};

use mio::net::TcpStream;

use crate::framer::{Framer, Read};

/// An open connection's bytes. Both threads reach the socket only through it, so this is where
/// encryption belongs.
pub(super) struct Wire(pub(super) TcpStream);

impl Wire {
    /// Writes what the socket takes now, and gives how much that was.
    pub(super) fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match (&self.0).write(bytes) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(0),
                outcome => return outcome,
            }
        }
    }

    pub(super) fn read(&self, framer: &mut Framer, overflow: &mut Vec<u8>) -> io::Result<Read> {
        framer.read(&self.0, overflow)
    }
}
