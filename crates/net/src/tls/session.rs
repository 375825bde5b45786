//! One connection's records. rustls' unbuffered API lets a read or a write span many of them, in a
//! buffer of the thread, so that a connection keeps only what a system call left over.

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::mem;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use mio::net::TcpStream;
use rustls::ProtocolVersion::TLSv1_2;
use rustls::client::UnbufferedClientConnection;
use rustls::pki_types::ServerName;
use rustls::server::UnbufferedServerConnection;
use rustls::unbuffered::{ConnectionState, UnbufferedStatus};
use rustls::{ClientConfig, CommonState, ServerConfig};

use super::causes;
use crate::framer::Read;
use crate::socket::{Sink, send};

/// Plain bytes for one write. Larger pieces would leave the processor's cache between the passes.
const PIECE_BYTES: usize = 128 << 10;
/// For one read, with what the last left over, and for an encrypted piece.
const BUFFER_BYTES: usize = 256 << 10;
/// rustls takes handshake messages of up to 64 KiB, but would let records without content pile up.
const MAX_UNREAD_BYTES: usize = 96 << 10;
/// A piece, and whatever the protocol itself has to say to a peer that does not read.
const MAX_UNSENT_BYTES: usize = 2 * BUFFER_BYTES;
const HANDSHAKE_RECORD: u8 = 0x16;
/// Whole records with a fatal alert, which TLS 1.2 sends in the clear until the handshake ends.
const CERTIFICATE_REQUIRED_RECORD: [u8; 7] = [0x15, 3, 3, 0, 2, 2, 116];
const HANDSHAKE_FAILURE_RECORD: [u8; 7] = [0x15, 3, 3, 0, 2, 2, 40];

thread_local! {
    static INCOMING: RefCell<Vec<u8>> = RefCell::new(vec![0; BUFFER_BYTES]);
    static OUTGOING: RefCell<Vec<u8>> = RefCell::new(vec![0; BUFFER_BYTES]);
}

enum Side {
    Server(UnbufferedServerConnection),
    Client(UnbufferedClientConnection),
}

/// What to send, once all that has come is dealt with.
#[derive(Clone, Copy)]
enum Output<'a> {
    Nothing,
    Data(&'a [u8]),
    CloseNotify,
}

/// The records that go out in one write.
struct Outgoing<'a> {
    buffer: &'a mut [u8],
    bytes: usize,
}

enum Step {
    Again,
    PeerClosed,
    Done,
}

pub(crate) struct TlsSession {
    side: Side,
    /// The start of a record, or of a handshake message that spans records.
    unread: Vec<u8>,
    /// Records that the socket did not take.
    unsent: Vec<u8>,
    /// Of `unsent`, what it has taken since.
    sent_bytes: usize,
    has_received: bool,
    has_peer_closed: bool,
    has_failed: bool,
}

impl TlsSession {
    pub(super) fn accepting(config: Arc<ServerConfig>) -> Result<Self, rustls::Error> {
        UnbufferedServerConnection::new(config).map(Side::Server).map(Self::new)
    }

    pub(super) fn dialling(
        config: Arc<ClientConfig>,
        host: ServerName<'static>,
    ) -> Result<Self, rustls::Error> {
        UnbufferedClientConnection::new(config, host).map(Side::Client).map(Self::new)
    }

    fn new(side: Side) -> Self {
        Self {
            side,
            unread: Vec::new(),
            unsent: Vec::new(),
            sent_bytes: 0,
            has_received: false,
            has_peer_closed: false,
            has_failed: false,
        }
    }

    pub(crate) fn is_handshaking(&self) -> bool {
        self.state().is_handshaking()
    }

    /// Only once it is verified.
    pub(crate) fn peer_certificate(&self) -> Option<&[u8]> {
        let chain = self.state().peer_certificates().filter(|_| !self.is_handshaking())?;
        Some(chain.first()?)
    }

    pub(crate) fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// Sends a client's first message.
    pub(crate) fn begin(&mut self, stream: &TcpStream) -> io::Result<()> {
        self.send(stream, Output::Nothing, false)
    }

    /// Reads the socket once, for up to `wanted` bytes, and gives every whole record's content to
    /// `deliver`. So nothing waits here that the socket's readiness would not announce.
    pub(crate) fn read(
        &mut self,
        mut stream: &TcpStream,
        wanted: usize,
        mut deliver: impl FnMut(&[u8]),
    ) -> io::Result<Read> {
        if self.has_peer_closed || self.has_failed {
            return Ok(Read { bytes: 0, is_short: true });
        }
        INCOMING.with_borrow_mut(|buffer| {
            let kept = self.unread.len();
            let room = wanted.min(BUFFER_BYTES - kept);
            let bytes = match io::Read::read(&mut stream, &mut buffer[kept..kept + room]) {
                Err(error) if error.kind() == ErrorKind::ConnectionReset => 0,
                outcome => outcome?,
            };
            if bytes == 0 {
                return self.end_of_stream();
            }
            let incoming = &mut buffer[..kept + bytes];
            incoming[..kept].copy_from_slice(&self.unread);
            let is_first = !mem::replace(&mut self.has_received, true);
            if is_first && incoming[0] != HANDSHAKE_RECORD && matches!(self.side, Side::Server(_)) {
                return Err(self.fail(causes::not_tls(incoming)));
            }
            let used = self.exchange(stream, incoming, &mut deliver, Output::Nothing, false)?;
            if incoming.len() - used > MAX_UNREAD_BYTES && !self.has_peer_closed {
                return Err(self.fail("its handshake message is too long"));
            }
            self.unread = if self.has_peer_closed { Vec::new() } else { incoming[used..].to_vec() };
            Ok(Read { bytes, is_short: bytes < room && !self.has_peer_closed })
        })
    }

    /// Writes what the socket did not take before. Fails with `WouldBlock` if some is still left.
    pub(crate) fn flush(&mut self, stream: &TcpStream) -> io::Result<()> {
        while self.sent_bytes < self.unsent.len() {
            match send(stream, &self.unsent[self.sent_bytes..], false) {
                Ok(bytes) => self.sent_bytes += bytes,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Err(error),
                Err(error) => {
                    self.give_up();
                    return Err(error);
                }
            }
        }
        (self.unsent, self.sent_bytes) = (Vec::new(), 0);
        Ok(())
    }

    /// Takes up to one piece of `bytes`, once the last piece has gone. Call [`Self::flush`] next.
    pub(crate) fn write(
        &mut self,
        stream: &TcpStream,
        bytes: &[u8],
        more_follows: bool,
    ) -> io::Result<usize> {
        self.flush(stream)?;
        let piece = &bytes[..bytes.len().min(PIECE_BYTES)];
        self.send(stream, Output::Data(piece), more_follows)?;
        Ok(piece.len())
    }

    /// Tells the peer that the end is meant, if that takes no waiting.
    pub(crate) fn close(&mut self, stream: &TcpStream) {
        if !self.is_handshaking() && !self.has_unsent() {
            let _ = self.send(stream, Output::CloseNotify, false);
        }
    }

    /// Nothing more will be read or written.
    fn give_up(&mut self) {
        self.has_failed = true;
        (self.unsent, self.sent_bytes) = (Vec::new(), 0);
    }

    fn state(&self) -> &CommonState {
        match &self.side {
            Side::Server(connection) => connection,
            Side::Client(connection) => connection,
        }
    }

    /// Messages carry their size, so an end without close_notify hides nothing. A client that
    /// never spoke is a probe of the port.
    fn end_of_stream(&mut self) -> io::Result<Read> {
        match (&self.side, self.has_received) {
            _ if !self.is_handshaking() => {}
            (Side::Server(_), false) => {}
            (Side::Client(_), false) => {
                return Err(self.fail("it hung up without a word; its listener may be plain text"));
            }
            (_, true) => {
                let cause =
                    "it left during the handshake; it may not trust this broker's certificate";
                return Err(self.fail(cause));
            }
        }
        Ok(Read { bytes: 0, is_short: true })
    }

    fn fail(&mut self, cause: &str) -> io::Error {
        self.give_up();
        io::Error::new(ErrorKind::InvalidData, format!("TLS failed: {cause}"))
    }

    fn send(&mut self, stream: &TcpStream, output: Output, more_follows: bool) -> io::Result<()> {
        if self.has_failed {
            return Err(ErrorKind::BrokenPipe.into());
        }
        // rustls may refer to it, though it holds no whole record that has not been seen.
        let mut unread = mem::take(&mut self.unread);
        let used = self.exchange(stream, &mut unread, &mut |_| {}, output, more_follows)?;
        unread.drain(..used);
        self.unread = unread;
        Ok(())
    }

    /// Lets rustls deal with `incoming`, and writes what it answers along with `output`. Gives how
    /// much of `incoming` is used up.
    fn exchange(
        &mut self,
        stream: &TcpStream,
        incoming: &mut [u8],
        deliver: &mut impl FnMut(&[u8]),
        output: Output,
        more_follows: bool,
    ) -> io::Result<usize> {
        OUTGOING.with_borrow_mut(|buffer| {
            let mut outgoing = Outgoing { buffer, bytes: 0 };
            let (mut used, mut failure) = (0, None);
            // After a failure, rustls still has an alert that tells the peer why.
            while failure.is_none() || self.state().wants_write() {
                let rest = &mut incoming[used..];
                let (discard, step) = match &mut self.side {
                    Side::Server(it) => {
                        advance(it.process_tls_records(rest), deliver, output, &mut outgoing)
                    }
                    Side::Client(it) => {
                        advance(it.process_tls_records(rest), deliver, output, &mut outgoing)
                    }
                };
                used += discard;
                match step {
                    Ok(Step::Again) => {}
                    Ok(Step::PeerClosed) => self.has_peer_closed = true,
                    Ok(Step::Done) => break,
                    Err(cause) => _ = failure.get_or_insert(cause),
                }
            }
            let records = &mut outgoing.buffer[..outgoing.bytes];
            if failure.is_some() && self.state().protocol_version() == Some(TLSv1_2) {
                replace_newer_alert(records);
            }
            let sent = self.transmit(stream, records, more_follows);
            match failure {
                Some(cause) => Err(self.fail(&cause)),
                None => sent.map(|()| used).inspect_err(|_| self.give_up()),
            }
        })
    }

    fn transmit(&mut self, stream: &TcpStream, records: &[u8], more: bool) -> io::Result<()> {
        let mut left = records;
        // It ends only on a full socket, which will then report when it has room.
        while !left.is_empty() && self.unsent.is_empty() {
            match send(stream, left, more) {
                Ok(bytes) => left = &left[bytes..],
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
        }
        if self.unsent.len() + left.len() > MAX_UNSENT_BYTES {
            return Err(self.fail("it keeps asking for answers that it does not read"));
        }
        self.unsent.extend_from_slice(left);
        Ok(())
    }
}

/// rustls tells a client without a certificate `certificate_required`, which only TLS 1.3 defines.
/// A client of TLS 1.2 expects `handshake_failure` (RFC 5246, 7.4.6).
fn replace_newer_alert(records: &mut [u8]) {
    if let Some(last) = records.last_chunk_mut()
        && *last == CERTIFICATE_REQUIRED_RECORD
    {
        *last = HANDSHAKE_FAILURE_RECORD;
    }
}

/// Does what rustls asks for next. Gives the incoming bytes that it is done with.
fn advance<Data>(
    UnbufferedStatus { mut discard, state }: UnbufferedStatus<'_, '_, Data>,
    deliver: &mut impl FnMut(&[u8]),
    output: Output,
    outgoing: &mut Outgoing,
) -> (usize, Result<Step, String>) {
    let room = &mut outgoing.buffer[outgoing.bytes..];
    let mut act = |state| -> Result<(Step, usize), String> {
        Ok(match (state, output) {
            (ConnectionState::ReadTraffic(mut traffic), _) => {
                while let Some(record) = traffic.next_record() {
                    let record = record.map_err(|error| causes::describe(&error))?;
                    discard += record.discard;
                    deliver(record.payload);
                }
                (Step::Again, 0)
            }
            (ConnectionState::EncodeTlsData(mut data), _) => {
                (Step::Again, data.encode(room).map_err(|error| error.to_string())?)
            }
            // Its records are written in order with all others.
            (ConnectionState::TransmitTlsData(data), _) => {
                data.done();
                (Step::Again, 0)
            }
            (ConnectionState::PeerClosed, _) => (Step::PeerClosed, 0),
            (ConnectionState::WriteTraffic(mut traffic), Output::Data(bytes)) => {
                (Step::Done, traffic.encrypt(bytes, room).map_err(causes::describe_encryption)?)
            }
            (ConnectionState::WriteTraffic(mut traffic), Output::CloseNotify) => {
                (Step::Done, traffic.queue_close_notify(room).map_err(|error| error.to_string())?)
            }
            (_, Output::Data(_)) => return Err("the connection takes no data".into()),
            _ => (Step::Done, 0),
        })
    };
    let acted = state.map_err(|error| causes::describe(&error)).and_then(&mut act);
    let step = acted.map(|(step, written)| {
        outgoing.bytes += written;
        step
    });
    (discard, step)
}

/// Answers on their way through TLS. File ranges are read, since the kernel has no keys.
pub(crate) struct TlsSink<'a>(pub(crate) &'a mut TlsSession, pub(crate) &'a TcpStream);

impl Sink for TlsSink<'_> {
    const GATHERED_BYTES: usize = PIECE_BYTES;
    const SENDS_FILES: bool = false;

    fn send(&mut self, bytes: &[u8], more_follows: bool) -> io::Result<usize> {
        self.0.write(self.1, bytes, more_follows)
    }

    fn send_file(&mut self, _: BorrowedFd<'_>, _: u64, _: usize) -> io::Result<usize> {
        Err(ErrorKind::Unsupported.into())
    }

    fn is_full(&self) -> bool {
        self.0.has_unsent()
    }
}
