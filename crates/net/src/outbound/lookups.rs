use std::collections::HashSet;
use std::net::{SocketAddr, ToSocketAddrs};
use std::thread;

use super::MAX_PEERS;
use super::poller::{Command, Remote};

/// The addresses of a host, with port 0, or why it has none.
pub(super) type Resolution = Result<Vec<SocketAddr>, String>;

/// Resolves each name on a thread of its own, because the system's resolver can block for many
/// seconds. Nothing can interrupt it, so nothing joins such a thread, and it holds only a `Remote`.
pub(super) struct Lookups {
    poller: Remote,
    /// However often a name is dialled, it has one thread.
    running: HashSet<String>,
}

impl Lookups {
    pub(super) fn new(poller: Remote) -> Self {
        Self { poller, running: HashSet::new() }
    }

    /// Gives the outcome if it is known at once. Otherwise it comes as [`Command::Resolved`].
    pub(super) fn begin(&mut self, host: &str) -> Option<Resolution> {
        if let Ok(address) = host.parse() {
            return Some(Ok(vec![SocketAddr::new(address, 0)]));
        }
        if self.running.contains(host) {
            return None;
        }
        if self.running.len() >= MAX_PEERS {
            return Some(Err(format!("{MAX_PEERS} other names are being looked up")));
        }
        let (poller, name) = (self.poller.clone(), host.to_owned());
        let thread = thread::Builder::new().name("klamm-lookup".into()).spawn(move || {
            let found = (name.as_str(), 0).to_socket_addrs();
            let resolution = found.map(Vec::from_iter).map_err(|error| error.to_string());
            poller.send(Command::Resolved { host: name, resolution });
        });
        if let Err(error) = thread {
            return Some(Err(error.to_string()));
        }
        self.running.insert(host.to_owned());
        None
    }

    pub(super) fn end(&mut self, host: &str) {
        self.running.remove(host);
    }
}
