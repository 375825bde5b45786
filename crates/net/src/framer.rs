use std::collections::VecDeque;
use std::sync::Arc;

use crate::capacity::{Capacity, Reservation};

/// API key, version, correlation id and the length of the client id.
const MIN_REQUEST_BYTES: usize = 10;
/// Beyond this much, a request counts against the byte limit while it arrives.
const UNRESERVED_BYTES: usize = 128 << 10;
/// It reserves this many times what has come, so that announcing a size takes no room from others.
const RESERVATION_GROWTH: usize = 4;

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

impl Received {
    /// How much of it may be read before more is reserved.
    fn allowed(&self) -> usize {
        self.reservation.as_ref().map_or(0, |it| it.bytes).max(UNRESERVED_BYTES).min(self.size)
    }
}

/// Where the next bytes of a request that is arriving go.
pub(crate) struct Window<'a> {
    pub(crate) request: &'a mut Vec<u8>,
    pub(crate) bytes: usize,
    pub(crate) ends_request: bool,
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

    /// Makes room for more of a large request. Returns false if the byte limit has none.
    pub(crate) fn reserve(&mut self, capacity: &Arc<Capacity>) -> bool {
        let Some(partial) = &mut self.partial else { return true };
        let arrived = partial.bytes.len();
        if arrived < partial.allowed() {
            return true;
        }
        let reservation = partial.reservation.get_or_insert_with(|| Reservation::empty(capacity));
        reservation.try_grow_to(partial.size.min(arrived * RESERVATION_GROWTH))
    }

    /// For reading straight into the request that is arriving. Call [`Self::reserve`] before, and
    /// [`Self::push`] afterwards, even with nothing.
    pub(crate) fn window(&mut self) -> Option<Window<'_>> {
        let partial = self.partial.as_mut()?;
        let (allowed, size) = (partial.allowed(), partial.size);
        let bytes = allowed - partial.bytes.len();
        Some(Window { request: &mut partial.bytes, bytes, ends_request: allowed == size })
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
            // Pages cost memory only once they are written.
            let bytes = capacity.buffers.take(size).ok_or(FrameError::OutOfMemory(size))?;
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
        fn announcing_a_size_reserves_nothing(noise in vec(prop_oneof![Just(0), any::<u8>()], 0..64)) {
            let (mut framer, capacity) = (Framer::new(100 << 20), capacity(1));
            let _ = framer.push(&noise, &capacity);
            prop_assert!(framer.reserve(&capacity));
            prop_assert_eq!(capacity.held_bytes(), 0);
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
    fn of_large_requests_that_fill_the_byte_limit_one_can_always_finish() {
        let capacity = capacity(1 << 20);
        let mut framers = [(); 4].map(|()| {
            let mut framer = Framer::new(100 << 20);
            framer.push(&(3i32 << 20).to_be_bytes(), &capacity).unwrap();
            framer
        });
        for left in (0..framers.len()).rev() {
            for _ in 0..5 {
                for framer in &mut framers {
                    if framer.reserve(&capacity)
                        && let Some(Window { request, bytes, .. }) = framer.window()
                    {
                        request.resize(request.len() + bytes, 0);
                        framer.push(&[], &capacity).unwrap();
                    }
                }
            }
            assert!(capacity.held_bytes() <= 4 << 20);
            assert!(capacity.has_room(), "small requests still pass");
            assert_eq!(framers.iter().filter(|framer| framer.is_mid_request()).count(), left);
            framers.iter_mut().for_each(|framer| framer.complete.clear());
        }
    }
}
