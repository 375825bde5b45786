use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use mio::net::TcpStream;

use crate::capacity::{Capacity, Reservation};
use crate::socket::receive;

/// One read takes in this much, whatever messages it holds.
pub(crate) const READ_BYTES: usize = 32 << 10;
/// After a large message the next is probably large too. Reading only its start lets the rest go
/// straight into its own buffer, uncopied.
const READ_AHEAD_BYTES: usize = 512;
/// Beyond this much, a request counts against the byte limit while it arrives.
const UNRESERVED_BYTES: usize = 128 << 10;
/// It reserves this many times what has come, so that announcing a size takes no room from others.
const RESERVATION_GROWTH: usize = 4;

/// How requests and responses differ in their framing.
#[derive(Debug, PartialEq)]
pub(crate) struct Kind {
    name: &'static str,
    header_bytes: usize,
    unreserved_bytes: usize,
    size_limit: &'static str,
}

const REQUEST: Kind = Kind {
    name: "request",
    // API key, version, correlation id and the length of the client id.
    header_bytes: 10,
    unreserved_bytes: UNRESERVED_BYTES,
    size_limit: "socket.request.max.bytes",
};
/// After SaslHandshake version 0, tokens come with no header.
const LOGIN_REQUEST: Kind =
    Kind { header_bytes: 0, size_limit: "sasl.server.max.receive.size", ..REQUEST };
const RESPONSE: Kind = Kind {
    name: "response",
    header_bytes: 4,
    unreserved_bytes: usize::MAX,
    size_limit: "what replica.fetch.response.max.bytes and socket.request.max.bytes allow",
};

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum FrameError {
    #[error("its {} of {size} bytes is too short for a header", kind.name)]
    TooShort { kind: &'static Kind, size: i32 },
    #[error("its {} of {size} bytes is above {} ({max}){hint}", kind.name, kind.size_limit)]
    TooLong { kind: &'static Kind, size: usize, max: usize, hint: &'static str },
    #[error("there is no memory for its {} of {size} bytes", kind.name)]
    OutOfMemory { kind: &'static Kind, size: usize },
}

/// A message, whole or in part, that is not in a queue yet.
pub(crate) struct Received {
    pub(crate) bytes: Vec<u8>,
    size: usize,
    reservation: Option<Reservation>,
}

impl Received {
    /// How much of it may be read before more is reserved.
    fn allowed(&self, kind: &Kind) -> usize {
        let reserved = self.reservation.as_ref().map_or(0, |it| it.bytes);
        reserved.max(kind.unreserved_bytes).min(self.size)
    }
}

/// Where the next bytes of a message that is arriving go.
struct Window<'a> {
    message: &'a mut Vec<u8>,
    bytes: usize,
    ends_message: bool,
}

pub(crate) struct Read {
    pub(crate) bytes: usize,
    /// A short read emptied the socket, which saves the call that would say so. The end of the
    /// stream, though, is reported along with the last bytes.
    pub(crate) is_short: bool,
}

/// Cuts a connection's bytes into requests, or into responses.
pub(crate) struct Framer {
    kind: &'static Kind,
    max_bytes: usize,
    prefix: [u8; 4],
    prefix_bytes: usize,
    partial: Option<Received>,
    last_read_was_large: bool,
    finished_messages: u64,
    /// At most what one read brought, since nothing is read while a message waits here.
    pub(crate) complete: VecDeque<Received>,
}

impl Framer {
    pub(crate) fn for_requests(max_bytes: usize) -> Self {
        Self {
            kind: &REQUEST,
            max_bytes,
            prefix: [0; 4],
            prefix_bytes: 0,
            partial: None,
            last_read_was_large: false,
            finished_messages: 0,
            complete: VecDeque::new(),
        }
    }

    pub(crate) fn for_responses(max_bytes: usize) -> Self {
        Self { kind: &RESPONSE, ..Self::for_requests(max_bytes) }
    }

    pub(crate) fn for_login(max_bytes: usize) -> Self {
        Self { kind: &LOGIN_REQUEST, ..Self::for_requests(max_bytes) }
    }

    pub(crate) fn end_login(&mut self, max_bytes: usize) {
        (self.kind, self.max_bytes) = (&REQUEST, max_bytes);
    }

    /// The number of the message that only its sender keeps from being whole.
    pub(crate) fn arriving(&self) -> Option<u64> {
        (self.is_mid_message() && self.complete.is_empty()).then_some(self.finished_messages)
    }

    pub(crate) fn has_reservation(&self) -> bool {
        self.reservations().next().is_some()
    }

    /// What it has reserved, if another request waits for that.
    pub(crate) fn contested_bytes(&self) -> usize {
        self.reservations().filter(|it| it.is_contested()).map(|it| it.bytes).sum()
    }

    fn reservations(&self) -> impl Iterator<Item = &Reservation> {
        self.complete.iter().chain(&self.partial).filter_map(|it| it.reservation.as_ref())
    }

    pub(crate) fn is_mid_message(&self) -> bool {
        self.prefix_bytes > 0 || self.partial.is_some()
    }

    /// Makes room for more of a large request. Returns false if the byte limit has none.
    pub(crate) fn reserve(&mut self, capacity: &Arc<Capacity>) -> bool {
        let Some(partial) = &mut self.partial else { return true };
        let arrived = partial.bytes.len();
        if arrived < partial.allowed(self.kind) {
            return true;
        }
        let reservation =
            partial.reservation.get_or_insert_with(|| Reservation::empty(capacity, partial.size));
        reservation.try_grow_to(partial.size.min(arrived * RESERVATION_GROWTH))
    }

    /// Reads straight into the message that is arriving, and what follows it into `overflow`,
    /// which has room for [`READ_BYTES`]. Call [`Self::reserve`] before reading a request, and
    /// [`Self::push`] with `overflow` afterwards, even if it is empty.
    pub(crate) fn read(&mut self, stream: &TcpStream, overflow: &mut Vec<u8>) -> io::Result<Read> {
        overflow.clear();
        let follows_large = self.last_read_was_large;
        let mut nothing = Vec::new();
        let between_messages = Window { message: &mut nothing, bytes: 0, ends_message: true };
        let Window { message, bytes: missing, ends_message } =
            self.window().unwrap_or(between_messages);
        let is_large = message.len() + missing > READ_BYTES;
        let overflow_bytes = match (ends_message, is_large || follows_large) {
            (false, _) => 0,
            (true, true) => READ_AHEAD_BYTES,
            (true, false) => READ_BYTES,
        };
        let bytes = receive(stream, (message, missing), (overflow, overflow_bytes))?;
        self.last_read_was_large = is_large;
        Ok(Read { bytes, is_short: bytes < missing + overflow_bytes })
    }

    /// How much a reader that decrypts may take in. It gives all of that to [`Self::push`], and so
    /// may pass what is reserved by one read and one record.
    pub(crate) fn wanted_bytes(&self) -> usize {
        let missing = |it: &Received| it.allowed(self.kind).saturating_sub(it.bytes.len());
        self.partial.as_ref().map_or(0, missing) + READ_BYTES
    }

    fn window(&mut self) -> Option<Window<'_>> {
        let partial = self.partial.as_mut()?;
        let (allowed, size) = (partial.allowed(self.kind), partial.size);
        let bytes = allowed - partial.bytes.len();
        Some(Window { message: &mut partial.bytes, bytes, ends_message: allowed == size })
    }

    pub(crate) fn push(&mut self, mut input: &[u8], capacity: &Capacity) -> Result<(), FrameError> {
        loop {
            if let Some(Received { bytes, size, .. }) = &mut self.partial {
                let missing = *size - bytes.len();
                let (body, rest) = input.split_at(missing.min(input.len()));
                bytes.extend_from_slice(body);
                if body.len() < missing {
                    return Ok(());
                }
                self.complete.extend(self.partial.take());
                self.finished_messages += 1;
                input = rest;
            }
            let (prefix, rest) = input.split_at((4 - self.prefix_bytes).min(input.len()));
            self.prefix[self.prefix_bytes..][..prefix.len()].copy_from_slice(prefix);
            self.prefix_bytes += prefix.len();
            if self.prefix_bytes < 4 {
                return Ok(());
            }
            self.prefix_bytes = 0;
            input = rest;
            let (kind, size) = (self.kind, self.announced_size()?);
            // Pages cost memory only once they are written.
            let bytes =
                capacity.buffers.take(size).ok_or(FrameError::OutOfMemory { kind, size })?;
            self.partial = Some(Received { bytes, size, reservation: None });
        }
    }

    /// Forgets a request that will never be finished.
    pub(crate) fn drop_partial(&mut self) {
        self.prefix_bytes = 0;
        self.partial = None;
    }

    fn announced_size(&self) -> Result<usize, FrameError> {
        let (kind, announced) = (self.kind, i32::from_be_bytes(self.prefix));
        let size = usize::try_from(announced).ok().filter(|&size| size >= kind.header_bytes);
        let size = size.ok_or(FrameError::TooShort { kind, size: announced })?;
        if size > self.max_bytes {
            let hint = match &self.prefix {
                _ if kind == &RESPONSE => "",
                [0x16, 0x03, ..] => "; it looks like TLS, and this listener is plain text",
                b"GET " | b"POST" | b"HEAD" => "; it looks like HTTP, and this listener is Kafka's",
                _ => "",
            };
            return Err(FrameError::TooLong { kind, size, max: self.max_bytes, hint });
        }
        Ok(size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::QueueLimits;
    use crate::lane::Lane;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn capacity(max_bytes: usize) -> Arc<Capacity> {
        Arc::new(Capacity::new(Lane::Clients, QueueLimits { max_requests: 500, max_bytes }))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn finds_the_same_requests_however_the_stream_is_split(
            requests in vec(vec(any::<u8>(), 10..200), 0..12),
            step in 1..300usize,
        ) {
            let stream: Vec<u8> = requests
                .iter()
                .flat_map(|request| [&(request.len() as i32).to_be_bytes()[..], request].concat())
                .collect();
            let (mut framer, capacity) = (Framer::for_requests(200), capacity(1));
            for chunk in stream.chunks(step) {
                framer.push(chunk, &capacity).unwrap();
            }
            prop_assert!(!framer.is_mid_message());
            prop_assert!(framer.complete.iter().map(|request| &request.bytes).eq(&requests));
        }

        #[test]
        fn announcing_a_size_reserves_nothing(noise in vec(prop_oneof![Just(0), any::<u8>()], 0..64)) {
            let (mut framer, capacity) = (Framer::for_requests(100 << 20), capacity(1));
            let _ = framer.push(&noise, &capacity);
            prop_assert!(framer.reserve(&capacity));
            prop_assert_eq!(capacity.held_bytes(), 0);
        }
    }

    #[test]
    fn refuses_sizes_that_no_request_has() {
        let push = |prefix: &[u8]| Framer::for_requests(1000).push(prefix, &capacity(1));
        assert_eq!(
            push(&(-1i32).to_be_bytes()),
            Err(FrameError::TooShort { kind: &REQUEST, size: -1 })
        );
        assert_eq!(
            push(&9i32.to_be_bytes()),
            Err(FrameError::TooShort { kind: &REQUEST, size: 9 })
        );
        assert_eq!(push(&1000i32.to_be_bytes()), Ok(()));
        assert!(matches!(push(&1001i32.to_be_bytes()), Err(FrameError::TooLong { .. })));
        assert!(push(&[0x16, 0x03, 0x01, 0x02]).unwrap_err().to_string().contains("TLS"));
    }

    #[test]
    fn of_large_requests_that_fill_the_byte_limit_one_can_always_finish() {
        let capacity = capacity(1 << 20);
        let mut framers = [(); 4].map(|()| {
            let mut framer = Framer::for_requests(100 << 20);
            framer.push(&(3i32 << 20).to_be_bytes(), &capacity).unwrap();
            framer
        });
        for left in (0..framers.len()).rev() {
            for _ in 0..5 {
                for framer in &mut framers {
                    if framer.reserve(&capacity)
                        && let Some(Window { message, bytes, .. }) = framer.window()
                    {
                        message.resize(message.len() + bytes, 0);
                        framer.push(&[], &capacity).unwrap();
                    }
                }
            }
            assert!(capacity.held_bytes() <= 4 << 20);
            assert!(capacity.has_room(), "small requests still pass");
            assert_eq!(framers.iter().filter(|framer| framer.is_mid_message()).count(), left);
            framers.iter_mut().for_each(|framer| framer.complete.clear());
        }
    }
}
