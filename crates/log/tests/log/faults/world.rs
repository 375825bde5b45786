//! One broker's storage on a simulated disk, through faults and restarts.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use fastrand::Rng;
use klamm_runtime::Clock;

use super::model::Model;
use super::operations::Operation;
use crate::support::*;

/// What happens at one I/O step.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fault {
    Kill,
    /// That step alone fails. If it is a sync, the bytes that it was to write never reach the disk.
    Fail(ErrorKind),
    /// From then on, only so many bytes can be written.
    Fill(u64),
}

pub(super) struct World {
    pub(super) disk: SimulatedDisk,
    pub(super) config: LogConfig,
    pub(super) model: Model,
    pub(super) rng: Rng,
    pub(super) epoch: i32,
    pub(super) topic_number: u32,
    pub(super) running: Option<(Arc<LogDir>, Arc<Log>)>,
    faulty: Arc<FaultyFileSystem>,
    pub(super) clock: Arc<Clock>,
    is_full: Arc<AtomicBool>,
    /// The disk as a kill has left it. What the operation does after that counts for nothing.
    wreck: Arc<OnceLock<SimulatedDisk>>,
    /// Since the last start, the power has been cut or a sync has failed.
    may_lack_unsynced: bool,
    /// How it came to this, for a failure's report.
    story: Vec<String>,
}

impl World {
    /// With no data folder yet.
    pub(super) fn new(config: LogConfig, seed: u64) -> Self {
        let disk = SimulatedDisk::default();
        Self {
            faulty: Arc::new(FaultyFileSystem::new(Arc::new(disk.clone()))),
            disk,
            config: LogConfig { delete_retention_ms: 0, ..ageless(config) },
            model: Model::default(),
            rng: Rng::with_seed(seed),
            epoch: EPOCH,
            topic_number: 0,
            running: None,
            clock: Arc::default(),
            is_full: Arc::default(),
            wreck: Arc::default(),
            may_lack_unsynced: false,
            story: vec![format!("seed {seed}")],
        }
    }

    /// A copy in which the broker is down: killed, or by a power cut. Its disk has room.
    pub(super) fn crashed(&self, loss: Option<Loss>) -> Self {
        let now = self.wreck.get().unwrap_or(&self.disk);
        let disk = loss.map_or_else(|| now.after_kill(), |loss| now.after_power_cut(loss));
        Self {
            faulty: Arc::new(FaultyFileSystem::new(Arc::new(disk.clone()))),
            disk,
            model: self.model.clone(),
            rng: self.rng.clone(),
            running: None,
            clock: Arc::clone(&self.clock),
            is_full: Arc::default(),
            wreck: Arc::default(),
            may_lack_unsynced: self.may_lack_unsynced || loss.is_some(),
            story: [&self.story[..], &[format!("crash with the loss of {loss:?}")]].concat(),
            ..*self
        }
    }

    pub(super) fn note(&mut self, event: String) {
        self.story.push(event);
    }

    pub(super) fn topic_id(&self) -> String {
        format!("id{}", self.topic_number)
    }

    pub(super) fn promise(&mut self, promise: impl FnOnce(&mut Model)) {
        if self.wreck.get().is_none() {
            promise(&mut self.model);
        }
    }

    pub(super) fn make_room(&mut self) {
        self.is_full.store(false, SeqCst);
        self.faulty.set_faults(Faults::default());
    }

    /// Starts the broker first if it is down.
    pub(super) fn play(&mut self, operations: &[Operation]) {
        for &operation in operations {
            if self.running.is_none() && operation != Operation::Start {
                self.apply(Operation::Start, None);
            }
            self.apply(operation, None);
        }
    }

    /// Runs an operation with a fault before one of its steps, and returns the steps that it took.
    pub(super) fn apply(&mut self, operation: Operation, at: Option<(usize, Fault)>) -> Vec<Step> {
        self.note(format!("{operation:?}{}", at.map_or(String::new(), |it| format!(" {it:?}"))));
        let (disk, mut outcome) = (self.disk.clone(), Ok(()));
        let struck = at.map(|(step, fault)| self.arm(step, fault)).unwrap_or_default();
        let steps = disk.steps_of(|| outcome = self.run(operation));
        disk.before_each_step(|_, _| Ok(()));
        if self.wreck.get().is_some() {
            *self = self.crashed(None);
            return steps;
        }
        if let Err(error) = &outcome {
            assert!(struck.get().is_some() || self.is_full.load(SeqCst), "{error}");
            assert_eq!(error.code(), code::STORAGE_ERROR, "{error}");
            self.note(error.to_string());
        }
        if struck.get() == Some(&Step::Sync) && matches!(at, Some((_, Fault::Fail(_)))) {
            assert!(self.running.as_ref().is_none_or(|(dir, _)| dir.is_offline()));
            self.may_lack_unsynced = true;
        }
        if let Some((dir, log)) = self.running.clone() {
            if dir.is_offline() || log.is_damaged() {
                assert!(dir.close(BROKER_EPOCH).is_err());
                self.may_lack_unsynced |= dir.is_offline();
                self.running = None;
            } else {
                self.model.settle(&log, false);
                if struck.get().is_some() {
                    self.check(&log).unwrap();
                }
            }
        }
        steps
    }

    /// Returns where the kind of the step will be, once the fault has struck.
    fn arm(&self, step_number: usize, fault: Fault) -> Arc<OnceLock<Step>> {
        let (struck, count) = (Arc::new(OnceLock::new()), AtomicUsize::new(0));
        let (disk, wreck, noted) = (self.disk.clone(), self.wreck.clone(), struck.clone());
        let (faulty, is_full) = (self.faulty.clone(), self.is_full.clone());
        self.disk.before_each_step(move |step, _| {
            if count.fetch_add(1, SeqCst) == step_number {
                noted.get_or_init(|| step.clone());
                match fault {
                    Fault::Kill => _ = wreck.get_or_init(|| disk.after_kill()),
                    Fault::Fail(kind) => return Err(kind.into()),
                    Fault::Fill(bytes) => {
                        is_full.store(true, SeqCst);
                        faulty.set_faults(Faults { free_bytes: Some(bytes), ..Faults::default() });
                    }
                }
            }
            wreck.get().map_or(Ok(()), |_| Err(io::Error::other("killed")))
        });
        struck
    }

    pub(super) fn open_dir(&mut self) -> Result<Arc<LogDir>, OpenError> {
        self.running = None;
        // Names that hold the time must not depend on how fast the test runs.
        self.clock.advance(1000);
        let dir =
            LogDir::open(self.faulty.clone(), self.clock.clone(), ROOT.as_ref(), DIR_OPTIONS)?;
        dir.bind_cluster_id("cluster")?;
        Ok(dir)
    }

    pub(super) fn start(&mut self) -> Result<(), LogError> {
        match self.open_dir() {
            Err(OpenError::Storage(error)) => Err(error),
            opened => self.open_log(opened.unwrap()),
        }
    }

    pub(super) fn open_log(&mut self, dir: Arc<LogDir>) -> Result<(), LogError> {
        let log = dir.open_log("orders", 0, &self.topic_id(), self.config)?;
        if self.wreck.get().is_none() {
            let is_clean = dir.clean_shutdown_epoch().is_some();
            self.model.settle(&log, std::mem::take(&mut self.may_lack_unsynced) && !is_clean);
            assert_eq!(self.model.synced_end, self.model.acked_end, "a start syncs all");
        }
        self.running = Some((dir, log));
        Ok(())
    }

    pub(super) fn check(&self, log: &Log) -> Result<(), LogError> {
        log.become_leader(self.epoch)?;
        self.model.check(log, self.epoch)
    }

    /// The log is whole, and goes on, and what it then syncs survives a power cut.
    pub(super) fn check_that_it_goes_on(mut self) {
        self.make_room();
        self.play(&[Operation::Read, Operation::Write(2), Operation::Sync]);
        self.crashed(Some(Loss::Everything)).play(&[Operation::Read]);
    }

    /// The segments alone give the same records, producers, aborts and epochs.
    pub(super) fn check_rebuild(&self) {
        let mut rebuilt = self.crashed(None);
        rebuilt.note("without its checkpoint and indexes".into());
        for path in rebuilt.disk.files().into_keys() {
            let name = path.to_str().unwrap();
            if name.ends_with("index") || name.ends_with("checkpoint") {
                rebuilt.disk.remove(&path).unwrap();
            }
        }
        rebuilt.play(&[Operation::Read]);
    }
}

impl Drop for World {
    fn drop(&mut self) {
        thread_local!(static IS_TOLD: AtomicBool = const { AtomicBool::new(false) });
        // The first to go is the copy that has failed.
        if IS_TOLD.with(|it| !it.swap(std::thread::panicking(), SeqCst)) && std::thread::panicking()
        {
            let files = self.disk.files().into_iter().map(|(path, bytes)| (path, bytes.len()));
            eprintln!("{}\n{:?}", self.story.join("\n"), files.collect::<Vec<_>>());
        }
    }
}
