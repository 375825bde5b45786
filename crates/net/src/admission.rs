//! Which new connections are let in.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::NetworkLimits;

const RATE_WINDOW_MS: u64 = 1000;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("{0} are open, all that max.connections and the open-file limit allow")]
    Broker(usize),
    #[error("{0} are open, all that its listener's max.connections allows")]
    Listener(usize),
    #[error("its address has {0} open, all that max.connections.per.ip allows")]
    Address(usize),
    #[error("its address has {0} open, all that max.connections.per.ip.overrides allows")]
    Override(usize),
}

/// An address is counted apart on the brokers' listener, where a client on a broker's machine
/// could otherwise keep that broker out.
type Source = (IpAddr, bool);

#[derive(Clone, Default)]
struct Tally {
    open: usize,
    window: u64,
    made_in_window: usize,
}

impl Tally {
    fn made_lately(&mut self, now_ms: u64) -> &mut usize {
        if now_ms / RATE_WINDOW_MS > self.window {
            (self.window, self.made_in_window) = (now_ms / RATE_WINDOW_MS, 0);
        }
        &mut self.made_in_window
    }
}

#[derive(Default)]
struct Counts {
    all: Tally,
    listeners: Vec<Tally>,
    sources: HashMap<Source, usize>,
}

pub(crate) struct Admission {
    limits: NetworkLimits,
    counts: Arc<Mutex<Counts>>,
}

/// A connection's place in the counts, until it is dropped.
pub(crate) struct ConnectionPermit {
    counts: Arc<Mutex<Counts>>,
    listener: usize,
    source: Source,
}

impl Admission {
    pub(crate) fn new(limits: NetworkLimits) -> Self {
        let listeners = vec![Tally::default(); limits.listeners.len()];
        Self { limits, counts: Arc::new(Mutex::new(Counts { listeners, ..Counts::default() })) }
    }

    pub(crate) fn open_connections(&self) -> usize {
        self.counts.lock().all.open
    }

    /// The `max.connection.creation.rate` that this second's connections have reached, if any.
    pub(crate) fn exhausted_rate(&self, listener: usize, now_ms: u64) -> Option<usize> {
        let (own, mut counts) = (&self.limits.listeners[listener], self.counts.lock());
        let (own_max, max) =
            (own.connections.max_per_second, self.limits.connections.max_per_second);
        if *counts.listeners[listener].made_lately(now_ms) >= own_max {
            return Some(own_max);
        }
        (!own.is_for_brokers && *counts.all.made_lately(now_ms) >= max).then_some(max)
    }

    /// A refused connection does not count against the rate, or one address could use it all.
    pub(crate) fn admit(
        &self,
        listener: usize,
        address: IpAddr,
        now_ms: u64,
    ) -> Result<ConnectionPermit, Refusal> {
        let (limits, own) = (&self.limits, &self.limits.listeners[listener]);
        let source = (address, own.is_for_brokers);
        let mut counts = self.counts.lock();
        let from_source = counts.sources.get(&source).copied().unwrap_or(0);
        match limits.per_ip_overrides.get(&address) {
            Some(&max) if from_source >= max => return Err(Refusal::Override(from_source)),
            None if from_source >= limits.max_connections_per_ip => {
                return Err(Refusal::Address(from_source));
            }
            _ => {}
        }
        if counts.listeners[listener].open >= own.connections.max_open {
            return Err(Refusal::Listener(own.connections.max_open));
        }
        let spare = if own.is_for_brokers { limits.spare_broker_connections } else { 0 };
        if counts.all.open >= limits.connections.max_open + spare {
            return Err(Refusal::Broker(counts.all.open));
        }
        counts.sources.insert(source, from_source + 1);
        counts.all.open += 1;
        counts.listeners[listener].open += 1;
        *counts.all.made_lately(now_ms) += usize::from(!own.is_for_brokers);
        *counts.listeners[listener].made_lately(now_ms) += 1;
        Ok(ConnectionPermit { counts: Arc::clone(&self.counts), listener, source })
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        let mut counts = self.counts.lock();
        counts.all.open -= 1;
        counts.listeners[self.listener].open -= 1;
        if let Some(open @ 2..) = counts.sources.remove(&self.source) {
            counts.sources.insert(self.source, open - 1);
        }
    }
}
