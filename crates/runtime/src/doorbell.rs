use std::sync::atomic::{AtomicBool, Ordering::SeqCst, fence};

/// Wakes one consumer once, however many producers ring, and not at all while it is awake.
///
/// A producer publishes its work and then rings. The consumer arms the bell, looks for work once
/// more, and only then sleeps; in that order no work is missed.
pub struct Doorbell {
    armed: AtomicBool,
    wake: Box<dyn Fn() + Send + Sync>,
}

impl Doorbell {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self { armed: AtomicBool::new(true), wake: Box::new(wake) }
    }

    pub fn ring(&self) {
        fence(SeqCst);
        if self.armed.load(SeqCst) && self.armed.swap(false, SeqCst) {
            (self.wake)();
        }
    }

    pub fn arm(&self) {
        self.armed.store(true, SeqCst);
        fence(SeqCst);
    }

    pub fn disarm(&self) {
        self.armed.store(false, SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::mpsc;

    #[test]
    fn wakes_once_for_each_time_it_is_armed() {
        let (wake, wakes) = mpsc::channel();
        let bell = Doorbell::new(move || wake.send(()).unwrap());
        bell.ring();
        bell.ring();
        assert_eq!(wakes.try_iter().count(), 1);
        bell.arm();
        bell.disarm();
        bell.ring();
        assert_eq!(wakes.try_iter().count(), 0);
        bell.arm();
        bell.ring();
        assert_eq!(wakes.try_iter().count(), 1);
    }
}
