//! Keeps free memory touched. A virtual machine gives each free block of 2 MiB back to its host
//! within seconds. That stalls it, and the next touch of such a page is several times slower.

use std::hint::black_box;

const MIB: usize = 1 << 20;
const PAGE_BYTES: usize = 4096;

/// Touches this much memory, and frees all but a page of each MiB. While those are kept, no block
/// is wholly free, and the page cache takes the pieces before it breaks up a whole one.
pub(crate) fn touch(bytes: usize) -> Vec<Vec<u8>> {
    let piece = |_| black_box((vec![1_u8; MIB], vec![1_u8; PAGE_BYTES]));
    let (_freed, kept): (Vec<_>, _) = (0..bytes / MIB).map(piece).unzip();
    kept
}
