mod batches;
mod cleanup;
mod gate;
mod losses;
mod replicas;
mod simulated;
mod transaction_model;
mod transactions;
mod wrecks;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use batches::*;
pub(crate) use cleanup::*;
pub(crate) use gate::Gate;
pub(crate) use klamm_log::*;
use klamm_runtime::Clock;
pub(crate) use losses::{LOSSES, Loss};
use proptest::test_runner::{Config, RngSeed};
pub(crate) use simulated::*;
pub(crate) use transaction_model::TransactionModel;
pub(crate) use transactions::*;
pub(crate) use wrecks::*;

pub(crate) const TOPIC_ID: &str = "AAAAAAAAAAAAAAAAAAAAAg";
pub(crate) const EPOCH: i32 = 3;
pub(crate) const BROKER_EPOCH: Option<i64> = Some(17);
pub(crate) const DAY_MS: i64 = 24 * 60 * 60 * 1000;
pub(crate) const PRODUCE: AppendOptions =
    AppendOptions { leader_epoch: EPOCH, zstd_allowed: true, verified: None };
pub(crate) const DIR_OPTIONS: LogDirOptions = LogDirOptions {
    node_id: 1,
    max_open_files: 8,
    producer_id_expiration_ms: DAY_MS,
    max_producers: 100_000,
    max_total_producers: 2_000_000,
};

pub(crate) const ROOT: &str = "/data";
pub(crate) const FOLDER: &str = "/data/orders-0";

/// Kafka's wire codes.
pub(crate) mod code {
    pub(crate) const UNKNOWN_SERVER_ERROR: i16 = -1;
    pub(crate) const OFFSET_OUT_OF_RANGE: i16 = 1;
    pub(crate) const CORRUPT_MESSAGE: i16 = 2;
    pub(crate) const NOT_LEADER_OR_FOLLOWER: i16 = 6;
    pub(crate) const MESSAGE_TOO_LARGE: i16 = 10;
    pub(crate) const INVALID_TOPIC: i16 = 17;
    pub(crate) const RECORD_LIST_TOO_LARGE: i16 = 18;
    pub(crate) const NOT_ENOUGH_REPLICAS: i16 = 19;
    pub(crate) const INVALID_TIMESTAMP: i16 = 32;
    pub(crate) const OUT_OF_ORDER_SEQUENCE: i16 = 45;
    pub(crate) const INVALID_PRODUCER_EPOCH: i16 = 47;
    pub(crate) const INVALID_TXN_STATE: i16 = 48;
    pub(crate) const TRANSACTION_COORDINATOR_FENCED: i16 = 52;
    pub(crate) const STORAGE_ERROR: i16 = 56;
    pub(crate) const FENCED_LEADER_EPOCH: i16 = 74;
    pub(crate) const UNKNOWN_LEADER_EPOCH: i16 = 75;
    pub(crate) const UNSUPPORTED_COMPRESSION_TYPE: i16 = 76;
    pub(crate) const INVALID_RECORD: i16 = 87;
}

pub(crate) trait TryAppend {
    fn try_append(
        &self,
        records: &[u8],
        options: AppendOptions,
    ) -> Option<Result<AppendInfo, LogError>>;
}

impl TryAppend for Log {
    fn try_append(
        &self,
        records: &[u8],
        options: AppendOptions,
    ) -> Option<Result<AppendInfo, LogError>> {
        self.try_append_all(&[Produced { records, options }], false).pop()
    }
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(9092), failure_persistence: None, ..Config::default() }
}

/// A few batches to a segment, and an index entry for about every second one.
pub(crate) fn small_segments() -> LogConfig {
    LogConfig { segment_bytes: 500, index_interval_bytes: 100, ..LogConfig::default() }
}

pub(crate) fn durable(config: LogConfig) -> LogConfig {
    LogConfig { flush_messages: 1, ..config }
}

pub(crate) fn file(name: &str) -> PathBuf {
    Path::new(FOLDER).join(name)
}

pub(crate) fn segment_file(base_offset: i64) -> PathBuf {
    file(&format!("{base_offset:020}.log"))
}

pub(crate) fn open_dir(fs: Arc<dyn FileSystem>, root: &Path) -> Result<Arc<LogDir>, OpenError> {
    LogDir::open(fs, Arc::default(), root, DIR_OPTIONS)
}

pub(crate) fn lead(dir: &LogDir, config: LogConfig) -> Result<Arc<Log>, LogError> {
    let log = dir.open_log("orders", 0, TOPIC_ID, config)?;
    log.become_leader(EPOCH)?;
    Ok(log)
}

/// A broker's storage with one partition, which it leads, on a simulated disk.
pub(crate) struct Node {
    pub(crate) disk: SimulatedDisk,
    pub(crate) faulty: Arc<FaultyFileSystem>,
    pub(crate) clock: Arc<Clock>,
    pub(crate) config: LogConfig,
    pub(crate) dir: Arc<LogDir>,
    pub(crate) log: Arc<Log>,
}

impl Node {
    pub(crate) fn new(config: LogConfig) -> Self {
        Self::start(&SimulatedDisk::default(), config).unwrap()
    }

    pub(crate) fn start(disk: &SimulatedDisk, config: LogConfig) -> Result<Self, LogError> {
        let faulty = Arc::new(FaultyFileSystem::new(Arc::new(disk.clone())));
        Self::start_on(disk, faulty, Arc::default(), config)
    }

    pub(crate) fn start_on(
        disk: &SimulatedDisk,
        faulty: Arc<FaultyFileSystem>,
        clock: Arc<Clock>,
        config: LogConfig,
    ) -> Result<Self, LogError> {
        let node = Self::open_on(disk, faulty, clock, config)?;
        node.log.become_leader(EPOCH)?;
        Ok(node)
    }

    /// Gives the log no role.
    pub(crate) fn open_on(
        disk: &SimulatedDisk,
        faulty: Arc<FaultyFileSystem>,
        clock: Arc<Clock>,
        config: LogConfig,
    ) -> Result<Self, LogError> {
        let dir = match LogDir::open(faulty.clone(), clock.clone(), ROOT.as_ref(), DIR_OPTIONS) {
            Err(OpenError::Storage(error)) => return Err(error),
            opened => opened.unwrap(),
        };
        let log = dir.open_log("orders", 0, TOPIC_ID, config)?;
        Ok(Self { disk: disk.clone(), faulty, clock, config, dir, log })
    }

    pub(crate) fn restart(&mut self) {
        self.dir.close(BROKER_EPOCH).unwrap();
        self.kill_and_restart();
    }

    pub(crate) fn kill_and_restart(&mut self) {
        self.dir.abandon();
        let (faulty, clock) = (self.faulty.clone(), self.clock.clone());
        *self = Self::start_on(&self.disk, faulty, clock, self.config).unwrap();
    }

    pub(crate) fn append(&self, batch: &Batch) -> AppendInfo {
        self.log.append(&batch.encode(), PRODUCE).unwrap()
    }

    /// Appends two-record batches whose values are their offsets, with maintenance as it is due.
    pub(crate) fn fill(&self, batches: usize) {
        for _ in 0..batches {
            if self.append(&Batch::numbered(self.log.offsets().log_end, 2)).maintenance_due {
                self.log.maintain().unwrap();
            }
        }
    }

    /// The error with which bytes are refused, having checked that the log has not changed.
    #[track_caller]
    pub(crate) fn refusal(&self, records: &[u8]) -> LogError {
        let before = (self.log.offsets(), self.segment_bytes());
        let error = self.log.append(records, PRODUCE).unwrap_err();
        assert_eq!((self.log.offsets(), self.segment_bytes()), before);
        error
    }

    pub(crate) fn files_ending(&self, suffix: &str) -> Vec<PathBuf> {
        let paths = self.disk.files().into_keys();
        paths.filter(|path| path.to_str().unwrap().ends_with(suffix)).collect()
    }

    pub(crate) fn segment_bytes(&self) -> Vec<u8> {
        self.files_ending(".log").iter().flat_map(|path| self.disk.content(path)).collect()
    }

    pub(crate) fn batches(&self) -> Vec<Batch> {
        read_all(&self.log).unwrap()
    }
}

pub(crate) fn from_offset(offset: i64) -> ReadOptions {
    let isolation = Isolation::LogEnd;
    ReadOptions { leader_epoch: EPOCH, offset, max_bytes: 1 << 30, min_one_batch: true, isolation }
}

pub(crate) fn bytes_of(read: &ReadResult) -> Vec<u8> {
    send(read).unwrap()
}

fn send(read: &ReadResult) -> Result<Vec<u8>, LogError> {
    let Some(slice) = &read.slice else { return Ok(Vec::new()) };
    let mut bytes = vec![0; slice.len() as usize];
    let failed =
        |cause| LogError::Io { action: "send", path: FOLDER.into(), cause: Arc::new(cause) };
    slice.read_at(0, &mut bytes).map(|()| bytes).map_err(failed)
}

/// Reads as a consumer does: each time from the offset after the last whole batch.
pub(crate) fn read_all_with(log: &Log, mut options: ReadOptions) -> Result<Vec<Batch>, LogError> {
    let mut batches = Vec::new();
    loop {
        let read = Batch::decode_all(&send(&log.read(options)?)?);
        let Some(last) = read.last() else { return Ok(batches) };
        options.offset = last.next_offset();
        batches.extend(read);
    }
}

pub(crate) fn read_all(log: &Log) -> Result<Vec<Batch>, LogError> {
    read_all_with(log, from_offset(log.offsets().log_start))
}

/// Checks that the batches hold the offsets from 0 to `end`, each with its offset as its value.
#[track_caller]
pub(crate) fn assert_numbered(batches: &[Batch], end: i64) {
    let found = batches.iter().flat_map(|batch| {
        let offset_of = |record: &Record| batch.base_offset + record.offset_delta;
        batch.records.iter().map(move |record| (offset_of(record), record.value.clone()))
    });
    let wanted = (0..end).map(|offset| (offset, offset.to_string().into_bytes()));
    assert_eq!(found.collect::<Vec<_>>(), wanted.collect::<Vec<_>>());
}
