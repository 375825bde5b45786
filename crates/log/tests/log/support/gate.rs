use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use parking_lot::Mutex;

use super::{SimulatedDisk, Step};

/// Turns a deadlock into a failure.
const PATIENCE: Duration = Duration::from_secs(20);

/// Holds up the next step of one kind, until it is dropped.
pub(crate) struct Gate {
    arrived: Receiver<()>,
    _release: Sender<()>,
}

impl Gate {
    pub(crate) fn at(disk: &SimulatedDisk, held: Step) -> Self {
        let ((arrive, arrived), (_release, released)) = (channel(), channel::<()>());
        let once = Mutex::new(Some((arrive, released)));
        disk.before_each_step(move |step, _| {
            let taken = once.lock().take_if(|_| *step == held);
            if let Some((arrive, released)) = taken {
                arrive.send(()).unwrap();
                let outcome = released.recv_timeout(PATIENCE);
                assert_eq!(outcome, Err(std::sync::mpsc::RecvTimeoutError::Disconnected));
            }
            Ok(())
        });
        Self { arrived, _release }
    }

    pub(crate) fn wait_for_arrival(&self) {
        self.arrived.recv_timeout(PATIENCE).unwrap();
    }
}
