//! Gives the fuzzer the framer without a socket.

use crate::QueueLimits;
use crate::capacity::Capacity;
use crate::framer::Framer;
use crate::lane::Lane;

/// The whole requests in a connection's bytes, up to the first size that is refused.
pub fn frame_requests<'a>(
    chunks: impl IntoIterator<Item = &'a [u8]>,
    max_bytes: usize,
) -> Vec<Vec<u8>> {
    let capacity = Capacity::new(Lane::Clients, QueueLimits { max_requests: 1, max_bytes });
    let mut framer = Framer::for_requests(max_bytes);
    let _ = chunks.into_iter().try_for_each(|chunk| framer.push(chunk, &capacity));
    framer.complete.into_iter().map(|request| request.bytes).collect()
}
