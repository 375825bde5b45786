//! When a client has kept the broker waiting for too long.

use crate::Timeouts;

/// What a connection has done since it was last looked at.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conduct {
    /// It has finished its handshake and its login, where it needs them.
    pub(crate) is_set_up: bool,
    /// Bytes have moved, or the next move is the handlers'.
    pub(crate) is_active: bool,
    /// The broker has not been reading from it.
    pub(crate) was_held_up: bool,
    /// The number of the request of which only a part has come.
    pub(crate) arriving: Option<u64>,
    pub(crate) received_bytes: u64,
    /// The bytes of the queue that it keeps from requests that wait for them.
    pub(crate) contested_bytes: u64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Overdue {
    #[error("it was idle")]
    Idle,
    #[error("its handshake or login took longer than klamm.connection.setup.timeout.ms ({0})")]
    Setup(u64),
    #[error("its request took longer to arrive than klamm.request.receive.timeout.ms ({0})")]
    Request(u64),
    #[error(
        "its request held {0} bytes of queued.max.request.bytes that others were waiting for, \
         and came too slowly for klamm.request.receive.timeout.ms"
    )]
    Pace(u64),
}

pub(crate) struct Patience {
    opened_at_ms: u64,
    looked_at_ms: u64,
    silent_since_ms: u64,
    arriving: Option<u64>,
    /// Leaves out the time for which the broker was not reading.
    arriving_for_ms: u64,
    was_contested: bool,
}

impl Patience {
    pub(crate) fn new(now_ms: u64) -> Self {
        Self {
            opened_at_ms: now_ms,
            looked_at_ms: now_ms,
            silent_since_ms: now_ms,
            arriving: None,
            arriving_for_ms: 0,
            was_contested: false,
        }
    }

    pub(crate) fn judge(
        &mut self,
        conduct: Conduct,
        timeouts: &Timeouts,
        now_ms: u64,
    ) -> Result<(), Overdue> {
        let Conduct { was_held_up, arriving, received_bytes, contested_bytes, .. } = conduct;
        let elapsed_ms = now_ms - self.looked_at_ms;
        self.looked_at_ms = now_ms;
        if conduct.is_active || was_held_up {
            self.silent_since_ms = now_ms;
        }
        if arriving.is_none() || arriving != self.arriving {
            (self.arriving, self.arriving_for_ms) = (arriving, 0);
        } else if !was_held_up {
            self.arriving_for_ms += elapsed_ms;
        }
        // The pace counts only over a whole interval in which it was in the way.
        let is_slow = self.was_contested
            && !was_held_up
            && received_bytes.saturating_mul(timeouts.receive_ms)
                < contested_bytes.saturating_mul(elapsed_ms);
        self.was_contested = contested_bytes > 0;

        if !conduct.is_set_up && now_ms - self.opened_at_ms >= timeouts.setup_ms {
            Err(Overdue::Setup(timeouts.setup_ms))
        } else if self.arriving_for_ms >= timeouts.receive_ms {
            Err(Overdue::Request(timeouts.receive_ms))
        } else if is_slow {
            Err(Overdue::Pace(contested_bytes))
        } else if timeouts.idle_ms.is_some_and(|max_ms| now_ms - self.silent_since_ms > max_ms) {
            Err(Overdue::Idle)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMEOUTS: Timeouts = Timeouts { idle_ms: Some(60_000), setup_ms: 5000, receive_ms: 9000 };

    /// The second in which a client that behaves so is given up, and why.
    fn end_of(conduct: impl Fn(u64) -> Conduct) -> Option<(u64, Overdue)> {
        let mut patience = Patience::new(0);
        (1..100).find_map(|at| Some((at, patience.judge(conduct(at), &TIMEOUTS, at * 1000).err()?)))
    }

    fn busy() -> Conduct {
        Conduct { is_set_up: true, is_active: true, received_bytes: 1, ..Conduct::default() }
    }

    #[test]
    fn traffic_does_not_put_off_a_login_or_the_end_of_a_request() {
        assert_eq!(
            end_of(|_| Conduct { is_set_up: false, ..busy() }),
            Some((5, Overdue::Setup(5000)))
        );
        assert_eq!(
            end_of(|_| Conduct { arriving: Some(1), ..busy() }),
            Some((10, Overdue::Request(9000)))
        );
        assert_eq!(end_of(|at| Conduct { arriving: Some(at / 5), ..busy() }), None);
        assert_eq!(end_of(|_| Conduct { is_active: false, ..busy() }), Some((61, Overdue::Idle)));
    }

    #[test]
    fn time_in_which_the_broker_does_not_read_is_not_held_against_the_client() {
        let waits =
            |at| Conduct { arriving: Some(1), is_active: false, was_held_up: at <= 80, ..busy() };
        assert_eq!(end_of(waits), Some((89, Overdue::Request(9000))));
        assert_eq!(
            end_of(|_| Conduct { was_held_up: true, contested_bytes: 9000, ..busy() }),
            None
        );
    }

    #[test]
    fn a_request_that_is_in_the_way_must_keep_its_pace() {
        let at_pace = |received_bytes| {
            end_of(|_| Conduct { contested_bytes: 9000, received_bytes, ..busy() })
        };
        assert_eq!(at_pace(999), Some((2, Overdue::Pace(9000))));
        assert_eq!(at_pace(1000), None);
    }
}
