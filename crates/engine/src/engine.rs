use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use klamm_log::{FileSystem, LogDir, LogDirOptions, LogError, OpenError};
use klamm_net::{
    BindError, Dialer, Listener, NetworkConfig, QueueLimits, RequestChannel, ServerTls,
    SocketOptions, SocketServer,
};
use klamm_runtime::{Clock, Doorbell, Pool, Supervisor};

use crate::appender::Workers;
use crate::completions::{Completion, Completions};
use crate::disk_speed::DiskSpeed;
use crate::{Peers, Requests, Storage, open_files};

/// Enough to keep an I/O thread busy while the handlers wake. Beyond it requests stay in the
/// request queue, where the operator can see them.
const JOBS_PER_IO_THREAD: usize = 4;
/// Two, so that one long sync of a rolled segment does not hold up every partition's write-back.
const BACKGROUND_THREADS: usize = 2;
/// For Node itself, the metadata store, and the threads' epoll instances.
const RESERVED_DESCRIPTORS: usize = 64;
const MAX_OPEN_SEGMENT_FILES: usize = 16_384;
/// Each way. Two brokers need about three connections.
const MAX_SPARE_BROKER_CONNECTIONS: usize = 256;

pub struct EngineConfig {
    pub data_dir: PathBuf,
    pub node_id: i32,
    pub producer_id_expiration_ms: i64,
    pub max_producers: usize,
    pub max_total_producers: usize,
    pub io_threads: usize,
    pub cleaner_threads: usize,
    pub queue: QueueLimits,
    pub network: NetworkConfig,
    pub sockets: SocketOptions,
    pub max_response_bytes: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("the system refused a thread or a descriptor ({0}); raise its limits")]
    Resources(#[from] io::Error),
    /// A fault in the handlers.
    #[error("no such {0}")]
    Unknown(&'static str),
}

/// The native half of one broker. Dropping it is a crash: nothing is flushed or marked clean.
pub struct Engine {
    pub clock: Arc<Clock>,
    pub requests: Requests,
    pub peers: Peers,
    pub storage: Storage,
    /// Tells a long job, such as a compaction, to give up.
    pub stopping: Arc<AtomicBool>,
    config: EngineConfig,
    doorbell: Arc<Doorbell>,
    supervisor: Supervisor,
    bound: Vec<Listener>,
    /// By the listener's index.
    tls: HashMap<usize, ServerTls>,
    server: Option<SocketServer>,
    /// The I/O threads come first, and last the background threads, to which they hand work.
    pools: Vec<Pool>,
}

impl Engine {
    /// Locks the data folder and starts the I/O threads. `wake` is called, from any thread, when
    /// there is work for handlers that have gone to [`Self::sleep`].
    pub fn open(
        mut config: EngineConfig,
        file_system: Arc<dyn FileSystem>,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> Result<Self, EngineError> {
        // Clients get what segments do not, so that no number of them can make a roll fail.
        let descriptors = open_files::limit()?.saturating_sub(RESERVED_DESCRIPTORS).max(8);
        let max_open_files = (descriptors / 2).min(MAX_OPEN_SEGMENT_FILES);
        let limits = &mut config.network.limits;
        limits.spare_broker_connections = (descriptors / 16).min(MAX_SPARE_BROKER_CONNECTIONS);
        let for_clients = descriptors - max_open_files - 2 * limits.spare_broker_connections;
        limits.connections.max_open = limits.connections.max_open.min(for_clients);

        let doorbell = Arc::new(Doorbell::new(wake));
        let completions = Arc::new(Completions::new(Arc::clone(&doorbell)));
        let panics = Arc::clone(&completions);
        let supervisor = Supervisor::new(move |message| panics.push(Completion::Panicked(message)));
        let io = Pool::start("klamm-io", config.io_threads, &supervisor)?;
        let background = Pool::start("klamm-flush", BACKGROUND_THREADS, &supervisor)?;
        let cleaners = Pool::start("klamm-clean", config.cleaner_threads, &supervisor)?;
        let workers = Workers {
            io: io.submitter().clone(),
            background: background.submitter().clone(),
            cleaners: cleaners.submitter().clone(),
            completions,
            disk_speed: DiskSpeed::default(),
        };

        let clock = Arc::new(Clock::default());
        let options = LogDirOptions {
            node_id: config.node_id,
            max_open_files,
            producer_id_expiration_ms: config.producer_id_expiration_ms,
            max_producers: config.max_producers,
            max_total_producers: config.max_total_producers,
        };
        let dir = LogDir::open(file_system, Arc::clone(&clock), &config.data_dir, options)?;
        Ok(Self {
            clock,
            requests: Requests::new(Arc::new(RequestChannel::new(
                config.queue,
                Arc::clone(&doorbell),
            ))),
            peers: Peers::new(Dialer::new(
                config.max_response_bytes,
                Arc::clone(&doorbell),
                supervisor.clone(),
            )),
            storage: Storage::new(dir, workers),
            stopping: Arc::default(),
            config,
            doorbell,
            supervisor,
            bound: Vec::new(),
            tls: HashMap::new(),
            server: None,
            pools: vec![io, cleaners, background],
        })
    }

    /// Binds the next listener, and returns its port.
    pub fn bind(&mut self, host: &str, port: u16) -> Result<u16, BindError> {
        let listener = Listener::bind(host, port, self.config.sockets)?;
        let port = listener.port();
        self.bound.push(listener);
        Ok(port)
    }

    /// Gives TLS to a listener that is bound and not started, or new stores to one that has TLS.
    pub fn set_tls(&mut self, listener: usize, tls: ServerTls) -> Result<(), &'static str> {
        if let Some(current) = self.tls.get(&listener) {
            current.replace_with(&tls);
        } else {
            self.bound.get_mut(listener).ok_or("it is not bound")?.tls = Some(tls.clone());
            self.tls.insert(listener, tls);
        }
        Ok(())
    }

    pub fn start_network(&mut self) -> Result<(), EngineError> {
        self.server = Some(SocketServer::start(
            std::mem::take(&mut self.bound),
            self.config.network.clone(),
            Arc::clone(&self.requests.channel),
            Arc::clone(&self.clock),
            &self.supervisor,
        )?);
        Ok(())
    }

    /// Closes the listeners and their connections. Those to other brokers stay.
    pub fn stop_network(&mut self) {
        self.bound.clear();
        self.server = None;
        self.requests.discard_queued();
    }

    pub fn close_connections(&self, of_brokers: bool) {
        if let Some(server) = &self.server {
            server.close_connections(of_brokers);
        }
    }

    /// How many clients' requests the handlers may take now.
    pub fn room(&mut self) -> usize {
        (self.config.io_threads * JOBS_PER_IO_THREAD)
            .saturating_sub(self.storage.outstanding_jobs())
    }

    /// Asks to be woken for new work. Returns false if some is waiting already.
    pub fn sleep(&mut self) -> bool {
        self.doorbell.arm();
        let room = self.room();
        let has_work = self.storage.has_completions()
            || self.peers.dialer.has_events()
            || self.requests.channel.has_entries(room);
        if has_work {
            self.doorbell.disarm();
        }
        !has_work
    }

    pub fn open_connections(&self) -> usize {
        self.server.as_ref().map_or(0, SocketServer::open_connections)
    }

    pub fn queued_responses(&self) -> usize {
        self.server.as_ref().map_or(0, SocketServer::queued_responses)
    }

    pub fn network_busy_time(&self) -> Duration {
        self.server.as_ref().map_or(Duration::ZERO, SocketServer::mean_busy_time)
    }

    pub fn io_busy_time(&self) -> Duration {
        self.pools.first().map_or(Duration::ZERO, Pool::busy_time)
    }

    /// Syncs every log and marks the folder clean. Appends that are still queued may fail.
    pub fn close(mut self, broker_epoch: Option<i64>) -> Result<(), LogError> {
        self.stop_network();
        self.storage.close_logs();
        self.join_threads();
        self.storage.dir.close(broker_epoch)
    }

    fn join_threads(&mut self) {
        self.stop_network();
        self.peers.dialer.stop();
        self.stopping.store(true, Relaxed);
        self.pools.clear();
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.join_threads();
        self.storage.dir.abandon();
    }
}
