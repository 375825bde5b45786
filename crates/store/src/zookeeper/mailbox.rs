use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Event;

/// Events on their way to the caller, and how long it has ignored them.
pub(super) struct Mailbox {
    state: Mutex<State>,
    wake: Box<dyn Fn() + Send + Sync>,
}

#[derive(Default)]
struct State {
    events: Vec<Event>,
    woken_at: Option<Instant>,
}

impl Mailbox {
    pub(super) fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { state: Mutex::default(), wake: Box::new(wake) }
    }

    pub(super) fn post(&self, event: Event) {
        self.state.lock().events.push(event);
        self.ring();
    }

    /// Wakes the caller, unless it has yet to come for the last time. Gives how long that has taken.
    pub(super) fn ring(&self) -> Duration {
        let mut state = self.state.lock();
        let woken_at = state.woken_at.get_or_insert_with(|| {
            (self.wake)();
            Instant::now()
        });
        woken_at.elapsed()
    }

    pub(super) fn take(&self) -> Vec<Event> {
        std::mem::take(&mut *self.state.lock()).events
    }
}
