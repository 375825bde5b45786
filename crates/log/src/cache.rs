//! A bounded cache whose hits take no shared lock. Each owner keeps its own `Slot`, and the cache
//! only decides which slots to empty, by second chance.

use std::collections::VecDeque;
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
}

pub(crate) struct Cache<T: ?Sized> {
    max_weight: usize,
    filled: Mutex<Filled<T>>,
}

struct Filled<T: ?Sized> {
    slots: VecDeque<(Weak<Mutex<Content<T>>>, usize)>,
    weight: usize,
}

impl<T: ?Sized> Cache<T> {
    pub(crate) fn new(max_weight: usize) -> Self {
        Self { max_weight, filled: Mutex::new(Filled { slots: VecDeque::new(), weight: 0 }) }
    }

    /// Fills the slot, unless another thread was first, and returns what it then holds.
    pub(crate) fn fill(&self, slot: &Slot<T>, value: Arc<T>, weight: usize) -> Arc<T> {
        // Declared before the guard, so that evicted files close after the lock is released.
        let mut evicted = Vec::new();
        let mut filled = self.filled.lock();
        if let Some(present) = slot.get() {
            return present;
        }
        let mut second_chances = filled.slots.len();
        while filled.weight + weight > self.max_weight
            && let Some((oldest, its_weight)) = filled.slots.pop_front()
        {
            if let Some(content) = oldest.upgrade() {
                let mut content = content.lock();
                if std::mem::take(&mut content.used) && second_chances > 0 {
                    second_chances -= 1;
                    filled.slots.push_back((oldest, its_weight));
                    continue;
                }
                evicted.push(content.value.take());
            }
            filled.weight -= its_weight;
        }
        *slot.0.lock() = Content { value: Some(Arc::clone(&value)), used: false };
        filled.slots.push_back((Arc::downgrade(&slot.0), weight));
        filled.weight += weight;
        value
    }

    pub(crate) fn clear(&self) {
        let mut filled = self.filled.lock();
        filled.weight = 0;
        for content in filled.slots.drain(..).filter_map(|(slot, _)| slot.upgrade()) {
            let _closed_outside_the_slot_lock = content.lock().value.take();
        }
    }
}
