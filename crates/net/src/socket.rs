//! The system calls on a connected socket.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;

use mio::net::TcpStream;
use socket2::{MaybeUninitSlice, SockRef};

/// Where answers go. The socket is one; tests have another.
pub(crate) trait Sink {
    /// The most that one `send` is given.
    const GATHERED_BYTES: usize = 64 << 10;
    const SENDS_FILES: bool = true;

    /// `more_follows` lets the kernel wait to fill a packet.
    fn send(&mut self, bytes: &[u8], more_follows: bool) -> io::Result<usize>;
    fn send_file(&mut self, file: BorrowedFd<'_>, position: u64, bytes: usize)
    -> io::Result<usize>;

    /// Whether it holds bytes of an earlier `send` that wait for room in the socket.
    fn is_full(&self) -> bool {
        false
    }
}

#[cfg(target_os = "linux")]
pub(crate) fn send(stream: &TcpStream, bytes: &[u8], more_follows: bool) -> io::Result<usize> {
    use nix::libc::{MSG_MORE, MSG_NOSIGNAL};
    let flags = if more_follows { MSG_NOSIGNAL | MSG_MORE } else { MSG_NOSIGNAL };
    SockRef::from(stream).send_with_flags(bytes, flags)
}

/// SIGPIPE needs no flag here: socket2 and mio set SO_NOSIGPIPE, and accepted sockets inherit it.
#[cfg(target_os = "macos")]
pub(crate) fn send(stream: &TcpStream, bytes: &[u8], _more_follows: bool) -> io::Result<usize> {
    SockRef::from(stream).send(bytes)
}

impl Sink for TcpStream {
    fn send(&mut self, bytes: &[u8], more_follows: bool) -> io::Result<usize> {
        send(self, bytes, more_follows)
    }

    #[cfg(target_os = "linux")]
    fn send_file(
        &mut self,
        file: BorrowedFd<'_>,
        position: u64,
        bytes: usize,
    ) -> io::Result<usize> {
        let mut position = position as _;
        Ok(nix::sys::sendfile::sendfile(&*self, file, Some(&mut position), bytes)?)
    }

    #[cfg(target_os = "macos")]
    fn send_file(
        &mut self,
        file: BorrowedFd<'_>,
        position: u64,
        bytes: usize,
    ) -> io::Result<usize> {
        debug_assert!(bytes > 0, "a count of 0 would send the rest of the file");
        let count = Some(bytes as _);
        // An error, such as a full socket, can come with bytes sent. The next call meets it again.
        match nix::sys::sendfile::sendfile(file, &*self, position as _, count, None, None) {
            (Err(error), 0) => Err(error.into()),
            (_, sent) => Ok(sent as usize),
        }
    }
}

/// Reads up to `missing` bytes onto the end of `request`, and what follows them onto the end of
/// `overflow`, up to `overflow_bytes`. Both must have that much spare capacity.
#[expect(unsafe_code, reason = "clearing a buffer before each read would cost a pass over it")]
pub(crate) fn receive(
    stream: &TcpStream,
    (request, missing): (&mut Vec<u8>, usize),
    (overflow, overflow_bytes): (&mut Vec<u8>, usize),
) -> io::Result<usize> {
    fn spare(buffer: &mut Vec<u8>, bytes: usize) -> &mut [MaybeUninit<u8>] {
        &mut buffer.spare_capacity_mut()[..bytes]
    }
    let socket = SockRef::from(stream);
    let received = if missing == 0 {
        socket.recv(spare(overflow, overflow_bytes))?
    } else {
        let parts = [spare(request, missing), spare(overflow, overflow_bytes)];
        socket.recv_vectored(&mut parts.map(MaybeUninitSlice::new))?.0
    };
    let into_request = received.min(missing);
    // SAFETY: the kernel wrote `received` bytes, filling the two spare parts in order.
    unsafe {
        request.set_len(request.len() + into_request);
        overflow.set_len(overflow.len() + received - into_request);
    }
    Ok(received)
}
