use std::collections::VecDeque;
use std::sync::Arc;

use crate::capacity::{Capacity, Reservation};

/// API key, version, correlation id and the length of the client id.
const MIN_REQUEST_BYTES: usize = 10;
/// A larger request gets its memory only once the byte limit has room for all of it.
const UNRESERVED_MAX_BYTES: usize = 128 << 10;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum FrameError {
    #[error("its request of {0} bytes is too short for a header")]
    TooShort(i32),
    #[error("its request of {size} bytes is above socket.request.max.bytes ({max}){hint}")]
    TooLong { size: usize, max: usize, hint: &'static str },
    #[error("there is no memory for its request of {0} bytes")]
    OutOfMemory(usize),
}

/// A request, whole or in part, that is not in the queue yet.
pub(crate) struct Received {
    pub(crate) bytes: Vec<u8>,
    size: usize,
    reservation: Option<Reservation>,
}

/// Cuts a connection's bytes into requests.
pub(crate) struct Framer {
    max_request_bytes: usize,
    prefix: [u8; 4],
    prefix_bytes: usize,
    partial: Option<Received>,
    /// At most what one read brought, since nothing is read while a request waits here.
    pub(crate) complete: VecDeque<Received>,
}

impl Framer {
    pub(crate) fn new(max_request_bytes: usize) -> Self {
        Self {
            max_request_bytes,
            prefix: [0; 4],
            prefix_bytes: 0,
            partial: None,
            complete: VecDeque::new(),
        }
    }

    pub(crate) fn is_mid_request(&self) -> bool {
        self.prefix_bytes > 0 || self.partial.is_some()
    }

    /// Gets the memory for a large request. `Ok(false)` means that there is no room for it yet.
    pub(crate) fn reserve(&mut self, capacity: &Arc<Capacity>) -> Result<bool, FrameError> {
        let Some(partial) = &mut self.partial else { return Ok(true) };
        if partial.size <= UNRESERVED_MAX_BYTES || partial.reservation.is_some() {
            return Ok(true);
        }
        let Some(reservation) = capacity.try_reserve(partial.size) else { return Ok(false) };
        let mut bytes = allocate(capacity, partial.size)?;
        bytes.extend_from_slice(&partial.bytes);
        partial.bytes = bytes;
        partial.reservation = Some(reservation);
        Ok(true)
    }

    /// The request that is arriving and the bytes that it lacks, to be read straight into it.
    /// Call [`Self::push`] afterwards, even with nothing.
    pub(crate) fn partial(&mut self) -> Option<(&mut Vec<u8>, usize)> {
        let partial = self.partial.as_mut()?;
        let missing = partial.size - partial.bytes.len();
        Some((&mut partial.bytes, missing))
    }

    pub(crate) fn push(&mut self, mut input: &[u8], capacity: &Capacity) -> Result<(), FrameError> {
        loop {
            if let Some((bytes, missing)) = self.partial() {
                let (body, rest) = input.split_at(missing.min(input.len()));
                bytes.extend_from_slice(body);
                if body.len() < missing {
                    return Ok(());
                }
                self.complete.extend(self.partial.take());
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
            let size = self.announced_size()?;
            let unreserved = size <= UNRESERVED_MAX_BYTES;
            let bytes = if unreserved { allocate(capacity, size)? } else { Vec::new() };
            self.partial = Some(Received { bytes, size, reservation: None });
        }
    }

    /// Forgets a request that will never be finished.
    pub(crate) fn drop_partial(&mut self) {
        self.prefix_bytes = 0;
        self.partial = None;
    }

    fn announced_size(&self) -> Result<usize, FrameError> {
        let announced = i32::from_be_bytes(self.prefix);
        let size = usize::try_from(announced).ok().filter(|&size| size >= MIN_REQUEST_BYTES);
        let size = size.ok_or(FrameError::TooShort(announced))?;
        if size > self.max_request_bytes {
            let hint = match &self.prefix {
                [0x16, 0x03, ..] => "; it looks like TLS, and this listener is plain text",
                b"GET " | b"POST" | b"HEAD" => "; it looks like HTTP, and this listener is Kafka's",
                _ => "",
            };
            return Err(FrameError::TooLong { size, max: self.max_request_bytes, hint });
        }
        Ok(size)
    }
}

fn allocate(capacity: &Capacity, size: usize) -> Result<Vec<u8>, FrameError> {
    capacity.buffers.take(size).ok_or(FrameError::OutOfMemory(size))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::QueueLimits;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn capacity(max_bytes: usize) -> Arc<Capacity> {
        Arc::new(Capacity::new(QueueLimits { max_requests: 500, max_bytes }))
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
            let (mut framer, capacity) = (Framer::new(200), capacity(1));
            for chunk in stream.chunks(step) {
                framer.push(chunk, &capacity).unwrap();
            }
            prop_assert!(!framer.is_mid_request());
            prop_assert!(framer.complete.iter().map(|request| &request.bytes).eq(&requests));
        }

        #[test]
        fn never_holds_more_than_it_was_given(noise in vec(prop_oneof![Just(0), any::<u8>()], 0..64)) {
            let mut framer = Framer::new(100 << 20);
            let _ = framer.push(&noise, &capacity(1));
            let held = framer.partial().map_or(0, |(bytes, _)| bytes.capacity());
            prop_assert!(held <= UNRESERVED_MAX_BYTES);
        }
    }

    #[test]
    fn refuses_sizes_that_no_request_has() {
        let push = |prefix: &[u8]| Framer::new(1000).push(prefix, &capacity(1));
        assert_eq!(push(&(-1i32).to_be_bytes()), Err(FrameError::TooShort(-1)));
        assert_eq!(push(&9i32.to_be_bytes()), Err(FrameError::TooShort(9)));
        assert_eq!(push(&1000i32.to_be_bytes()), Ok(()));
        assert!(matches!(push(&1001i32.to_be_bytes()), Err(FrameError::TooLong { .. })));
        assert!(push(&[0x16, 0x03, 0x01, 0x02]).unwrap_err().to_string().contains("TLS"));
    }

    #[test]
    fn a_large_request_waits_for_room_under_the_byte_limit() {
        let capacity = capacity(1 << 20);
        let [mut first, mut second] = [(); 2].map(|()| {
            let mut framer = Framer::new(100 << 20);
            framer.push(&(2i32 << 20).to_be_bytes(), &capacity).unwrap();
            framer
        });
        assert_eq!(first.reserve(&capacity), Ok(true));
        assert_eq!(second.reserve(&capacity), Ok(false));
        assert!(capacity.has_room(), "small requests still pass");
        first.drop_partial();
        assert_eq!(second.reserve(&capacity), Ok(true));
    }
}
