//! A bounded cache whose hits take no shared lock. Each owner keeps its own `Slot`, and the cache
//! only decides which slots to empty, by second chance. It keeps a value that is in use elsewhere,
//! as dropping that would free nothing, so its weight is what is really held.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub(crate) struct Slot<T: ?Sized>(Arc<Mutex<Content<T>>>);

struct Content<T: ?Sized> {
    value: Option<Arc<T>>,
    used: bool,
}

impl<T: ?Sized> Default for Slot<T> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Content { value: None, used: false })))
    }
}

impl<T: ?Sized> Slot<T> {
    /// What is returned stays valid after the slot is emptied.
    pub(crate) fn get(&self) -> Option<Arc<T>> {
        let mut content = self.0.lock();
        content.used = true;
        content.value.clone()
    }

    /// The cache takes the weight off when it next needs room.
    pub(crate) fn clear(&self) {
        let _dropped_outside_the_lock = self.0.lock().value.take();
    }
}

pub(crate) struct Cache<T: ?Sized> {
    max_weight: usize,
    filled: Mutex<Filled<T>>,
    is_overfull: AtomicBool,
}

struct Filled<T: ?Sized> {
    slots: VecDeque<(Weak<Mutex<Content<T>>>, usize)>,
    weight: usize,
}

impl<T: ?Sized> Cache<T> {
    pub(crate) fn new(max_weight: usize) -> Self {
        let filled = Mutex::new(Filled { slots: VecDeque::new(), weight: 0 });
        Self { max_weight, filled, is_overfull: AtomicBool::new(false) }
    }

    /// Fills the slot, unless another thread was first, and returns what it then holds.
    pub(crate) fn fill(&self, slot: &Slot<T>, value: Arc<T>, weight: usize) -> Arc<T> {
        // Declared before the guard, so that evicted files close after the lock is released.
        let mut evicted = Vec::new();
        let mut filled = self.filled.lock();
        if let Some(present) = slot.get() {
            return present;
        }
        let fits = self.evict(&mut filled, weight, &mut evicted);
        self.is_overfull.store(!fits, Relaxed);
        *slot.0.lock() = Content { value: Some(Arc::clone(&value)), used: false };
        filled.slots.push_back((Arc::downgrade(&slot.0), weight));
        filled.weight += weight;
        value
    }

    /// Returns whether `weight` more would fit, which it does not while all the rest is in use.
    pub(crate) fn make_room(&self, weight: usize) -> bool {
        let mut evicted = Vec::new();
        let mut filled = self.filled.lock();
        let fits = self.evict(&mut filled, weight, &mut evicted);
        self.is_overfull.store(filled.weight > self.max_weight, Relaxed);
        fits
    }

    pub(crate) fn is_overfull(&self) -> bool {
        self.is_overfull.load(Relaxed)
    }

    fn evict(&self, filled: &mut Filled<T>, wanted: usize, evicted: &mut Vec<Arc<T>>) -> bool {
        let count = filled.slots.len();
        for visit in 0..2 * count {
            if filled.weight + wanted <= self.max_weight {
                break;
            }
            let Some((oldest, its_weight)) = filled.slots.pop_front() else { break };
            if let Some(content) = oldest.upgrade() {
                let mut content = content.lock();
                let in_use = content.value.as_ref().is_some_and(|it| Arc::strong_count(it) > 1);
                if (std::mem::take(&mut content.used) && visit < count) || in_use {
                    filled.slots.push_back((oldest, its_weight));
                    continue;
                }
                evicted.extend(content.value.take());
            }
            filled.weight -= its_weight;
        }
        filled.weight + wanted <= self.max_weight
    }

    pub(crate) fn clear(&self) {
        let mut filled = self.filled.lock();
        filled.weight = 0;
        for content in filled.slots.drain(..).filter_map(|(slot, _)| slot.upgrade()) {
            let _closed_outside_the_slot_lock = content.lock().value.take();
        }
    }
}
