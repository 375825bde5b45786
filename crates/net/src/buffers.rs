use parking_lot::Mutex;

/// The allocator serves smaller buffers from memory that it keeps. Larger ones it hands back to
/// the kernel, so that each would cost a page fault for every 4 KiB.
const MIN_POOLED_BYTES: usize = 16 << 10;
/// What the pool keeps of each size class, or else two buffers.
const KEPT_BYTES_PER_CLASS: usize = 8 << 20;

/// Recycles buffers of 16 KiB and more. A buffer has one owner at a time, and comes back empty, so
/// no request can see another's bytes.
pub(crate) struct BufferPool {
    classes: Vec<Mutex<Vec<Vec<u8>>>>,
}

impl BufferPool {
    /// `max_pooled_bytes` is a power of two.
    pub(crate) fn new(max_pooled_bytes: usize) -> Self {
        let classes = 0..=(max_pooled_bytes / MIN_POOLED_BYTES).ilog2();
        Self { classes: classes.map(|_| Mutex::default()).collect() }
    }

    /// An empty buffer with room for `bytes`, or `None` when memory has run out.
    pub(crate) fn take(&self, bytes: usize) -> Option<Vec<u8>> {
        let (mut buffer, capacity) = match self.class_of(bytes) {
            Some(class) => (class.lock().pop().unwrap_or_default(), bytes.next_power_of_two()),
            None => (Vec::new(), bytes),
        };
        buffer.try_reserve_exact(capacity).ok()?;
        Some(buffer)
    }

    pub(crate) fn give_back(&self, mut buffer: Vec<u8>) {
        let capacity = buffer.capacity();
        let Some(class) = self.class_of(capacity) else { return };
        let mut class = class.lock();
        if capacity.is_power_of_two() && class.len() < (KEPT_BYTES_PER_CLASS / capacity).max(2) {
            buffer.clear();
            class.push(buffer);
        }
    }

    fn class_of(&self, bytes: usize) -> Option<&Mutex<Vec<Vec<u8>>>> {
        if bytes < MIN_POOLED_BYTES {
            return None;
        }
        self.classes.get((bytes.next_power_of_two() / MIN_POOLED_BYTES).ilog2() as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recycled_buffer_comes_back_empty() {
        let pool = BufferPool::new(2 << 20);
        let mut buffer = pool.take(40_000).unwrap();
        buffer.extend_from_slice(b"another client's records");
        let address = buffer.as_ptr();
        pool.give_back(buffer);
        let again = pool.take(65_000).unwrap();
        assert_eq!((again.as_ptr(), again.len()), (address, 0));
    }

    #[test]
    fn keeps_a_bounded_number_of_bytes() {
        let pool = BufferPool::new(2 << 20);
        let buffers: Vec<_> = (0..20).map(|_| pool.take(1 << 20).unwrap()).collect();
        buffers.into_iter().for_each(|buffer| pool.give_back(buffer));
        pool.give_back(pool.take(3 << 20).unwrap());
        let kept: usize = pool.classes.iter().map(|class| class.lock().len()).sum();
        assert_eq!(kept, 8);
    }
}
