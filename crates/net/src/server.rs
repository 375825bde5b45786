use std::io;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use klamm_runtime::{Clock, Supervisor};
use mio::Waker;

use crate::acceptor::Acceptor;
use crate::admission::Admission;
use crate::mailbox::{Command, Mailbox};
use crate::processor::Processor;
use crate::{Listener, NetworkLimits, RequestChannel};

#[derive(Clone, Debug)]
pub struct NetworkConfig {
    /// `num.network.threads`.
    pub processors_per_listener: usize,
    pub limits: NetworkLimits,
}

pub(crate) struct Shared {
    pub(crate) config: NetworkConfig,
    pub(crate) channel: Arc<RequestChannel>,
    pub(crate) clock: Arc<Clock>,
    pub(crate) next_connection_id: AtomicU64,
    pub(crate) admission: Admission,
}

/// The acceptors and processors. Dropping it closes every socket and joins their threads.
pub struct SocketServer {
    shared: Arc<Shared>,
    acceptors: Vec<Waker>,
    processors: Vec<Arc<Mailbox>>,
    threads: Vec<JoinHandle<()>>,
}

impl SocketServer {
    pub fn start(
        listeners: Vec<Listener>,
        config: NetworkConfig,
        channel: Arc<RequestChannel>,
        clock: Arc<Clock>,
        supervisor: &Supervisor,
    ) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            admission: Admission::new(config.limits.clone()),
            config,
            channel,
            clock,
            next_connection_id: AtomicU64::new(1),
        });
        let mut server =
            Self { shared, acceptors: Vec::new(), processors: Vec::new(), threads: Vec::new() };
        for (index, listener) in listeners.into_iter().enumerate() {
            server.serve(index, listener, supervisor)?;
        }
        Ok(server)
    }

    pub fn open_connections(&self) -> usize {
        self.shared.admission.open_connections()
    }

    /// Closes the connections known to be other brokers', or all others, and waits until that is done.
    pub fn close_connections(&self, of_brokers: bool) {
        let (done, all_done) = mpsc::channel();
        for processor in &self.processors {
            processor.send(Command::Close { of_brokers, done: done.clone() });
        }
        drop(done);
        // Nothing is sent: it fails when the last sender is gone.
        let _ = all_done.recv();
    }

    /// Answers that wait for a processor to take them.
    pub fn queued_responses(&self) -> usize {
        self.processors.iter().map(|mailbox| mailbox.queued_replies()).sum()
    }

    /// The time that a processor has worked so far, on average.
    pub fn mean_busy_time(&self) -> Duration {
        let total_ns: u64 = self.processors.iter().map(|it| it.busy_ns.load(SeqCst)).sum();
        Duration::from_nanos(total_ns / self.processors.len().max(1) as u64)
    }

    fn serve(
        &mut self,
        index: usize,
        listener: Listener,
        supervisor: &Supervisor,
    ) -> io::Result<()> {
        let first = self.processors.len();
        for number in 0..self.shared.config.processors_per_listener {
            let processor = Processor::new(Arc::clone(&self.shared), index, listener.tls.clone())?;
            self.processors.push(Arc::clone(&processor.mailbox));
            let name = format!("klamm-net-{index}-{number}");
            self.threads.push(supervisor.spawn(name, || processor.run())?);
        }
        let processors = self.processors[first..].to_vec();
        let (acceptor, stop) =
            Acceptor::new(Arc::clone(&self.shared), index, listener, processors)?;
        self.acceptors.push(stop);
        self.threads.push(supervisor.spawn(format!("klamm-accept-{index}"), || acceptor.run())?);
        Ok(())
    }
}

impl Drop for SocketServer {
    fn drop(&mut self) {
        for acceptor in &self.acceptors {
            // Waking fails only when the descriptor is bad, and the waker owns it.
            let _ = acceptor.wake();
        }
        for processor in &self.processors {
            processor.send(Command::Stop);
        }
        for thread in self.threads.drain(..) {
            // The supervisor has reported a panic already.
            let _ = thread.join();
        }
    }
}
