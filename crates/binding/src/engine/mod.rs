//! The engine as one JavaScript class. Its hot calls take and return numbers and borrow typed
//! arrays, so that a request creates no JavaScript object here.

use std::any::Any;
use std::cell::RefCell;
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use klamm_engine::{Done, Engine, Lane};
use klamm_log::{FaultyFileSystem, FileSystem, Log, LogError, OsFileSystem};
use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi::{Env, Error, Result};
use napi_derive::napi;

// The macro must see the class before any of its methods, so the modules follow it.
#[napi]
pub struct NativeEngine {
    /// `None` once closed. Shared with the hook that closes it if its thread ends first.
    engine: Rc<RefCell<Option<Engine>>>,
    faulty_disk: Option<Arc<FaultyFileSystem>>,
    /// The details of the last failure written to a results array.
    last_error: RefCell<Option<LogError>>,
    /// What the last job yielded that is not numbers.
    last_value: RefCell<Option<Box<dyn Any + Send>>>,
}

pub mod appends;
mod batch;
mod borrowed;
pub mod cleanup;
mod copies;
pub mod inspect;
pub mod limits;
mod logs;
pub mod options;
pub mod peers;
pub mod records;
pub mod replication;
pub mod requests;
mod results;
pub mod stats;
pub mod tls;
pub mod transactions;

use options::{DiskFaults, EngineOptions};

#[napi]
impl NativeEngine {
    /// Locks the data folder. `wake` is called when work arrives after `sleep`; it keeps the
    /// thread alive until the engine is closed.
    #[napi(constructor, catch_unwind)]
    pub fn new(env: Env, options: EngineOptions, wake: Function<(), ()>) -> Result<Self> {
        let wake = wake.build_threadsafe_function().build()?;
        let wake = move || {
            wake.call((), ThreadsafeFunctionCallMode::NonBlocking);
        };
        let is_temporary = options.is_folder_temporary == Some(true);
        let disk: Arc<dyn FileSystem> =
            Arc::new(if is_temporary { OsFileSystem::UNSYNCED } else { OsFileSystem::DURABLE });
        let faulty_disk =
            options.faulty_disk.then(|| Arc::new(FaultyFileSystem::new(disk.clone())));
        let disk = faulty_disk.clone().map_or(disk, |faulty| faulty);
        let engine = Engine::open(options.try_into()?, disk, wake).map_err(js_error)?;
        let engine = Rc::new(RefCell::new(Some(engine)));
        // Hooks run last first, so our threads are joined before Node frees what `wake` calls.
        env.add_env_cleanup_hook(Rc::downgrade(&engine), |engine| {
            drop(engine.upgrade().and_then(|engine| engine.take()));
        })?;
        Ok(Self {
            engine,
            faulty_disk,
            last_error: RefCell::default(),
            last_value: RefCell::default(),
        })
    }

    #[napi(catch_unwind)]
    pub fn cluster_id(&self) -> Result<Option<String>> {
        self.with(|engine| Ok(engine.storage.dir.cluster_id()))
    }

    #[napi(catch_unwind)]
    pub fn bind_cluster_id(&self, cluster_id: String) -> Result<()> {
        self.with(|engine| engine.storage.dir.bind_cluster_id(&cluster_id).map_err(js_error))
    }

    #[napi(catch_unwind)]
    pub fn clean_shutdown_epoch(&self) -> Result<Option<i64>> {
        self.with(|engine| Ok(engine.storage.dir.clean_shutdown_epoch()))
    }

    /// Whether a failed sync has taken the data folder offline.
    #[napi(catch_unwind)]
    pub fn is_offline(&self) -> Result<bool> {
        self.with(|engine| Ok(engine.storage.dir.is_offline()))
    }

    /// Binds the next listener and gives its port.
    #[napi(catch_unwind)]
    pub fn bind(&self, host: String, port: u16) -> Result<u16> {
        self.with(|engine| engine.bind(&host, port).map_err(js_error))
    }

    #[napi(catch_unwind)]
    pub fn start_network(&self) -> Result<()> {
        self.with(|engine| engine.start_network().map_err(js_error))
    }

    #[napi(catch_unwind)]
    pub fn stop_network(&self) -> Result<()> {
        self.tell(|engine| engine.stop_network())
    }

    /// Closes the connections that other brokers have opened, or all others, before it returns.
    #[napi(catch_unwind)]
    pub fn close_connections(&self, of_brokers: bool) -> Result<()> {
        self.with(|engine| {
            engine.close_connections(of_brokers);
            Ok(())
        })
    }

    /// Asks for a call of `wake`. Gives false, and asks for none, if work is waiting already.
    #[napi(catch_unwind)]
    pub fn sleep(&self) -> Result<bool> {
        self.with(|engine| Ok(engine.sleep()))
    }

    #[napi(catch_unwind)]
    pub fn advance_clock(&self, ms: f64) -> Result<()> {
        self.tell(|engine| engine.clock.advance(ms as u64))
    }

    /// Moves only the clock by which records age.
    #[napi(catch_unwind)]
    pub fn skip_time(&self, ms: f64) -> Result<()> {
        self.with(|engine| {
            engine.clock.skip(ms as u64);
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn set_disk_faults(&self, faults: DiskFaults) -> Result<()> {
        let disk = self.faulty_disk.as_ref().ok_or_else(|| js_error("faultyDisk is off"))?;
        disk.set_faults(faults.into());
        Ok(())
    }

    /// Joins the threads, syncs every log and marks the folder clean.
    #[napi(catch_unwind)]
    pub fn close(&self, broker_epoch: Option<i64>) -> Result<()> {
        self.engine.take().map_or(Ok(()), |engine| engine.close(broker_epoch)).map_err(js_error)
    }

    /// Joins the threads and leaves the folder as a crash would.
    #[napi(catch_unwind)]
    pub fn abandon(&self) {
        self.engine.take();
    }
}

impl NativeEngine {
    fn submit_to(
        &self,
        lane: Lane,
        token: u32,
        log: u32,
        job: impl FnOnce(&Log) -> std::result::Result<Done, LogError> + Send + 'static,
    ) -> Result<()> {
        self.with(|engine| {
            engine.storage.submit_to(lane, token, log as usize, job).map_err(js_error)
        })
    }

    /// For a call that does not block.
    fn ask<T>(&self, log: u32, call: impl FnOnce(&Log) -> T) -> Result<T> {
        self.with(|engine| Ok(call(engine.storage.log(log as usize).map_err(js_error)?)))
    }

    fn take_value<T: Any>(&self) -> Result<T> {
        let value = self.last_value.take().and_then(|value| value.downcast().ok());
        value.map(|value| *value).ok_or_else(|| js_error("the last job yielded no such value"))
    }

    /// For a call that fails only if the broker has stopped.
    fn tell(&self, call: impl FnOnce(&mut Engine)) -> Result<()> {
        self.with(|engine| {
            call(engine);
            Ok(())
        })
    }

    fn with<T>(&self, call: impl FnOnce(&mut Engine) -> Result<T>) -> Result<T> {
        call(self.engine.borrow_mut().as_mut().ok_or_else(|| js_error("the broker has stopped"))?)
    }
}

pub(crate) fn js_error(cause: impl Display) -> Error {
    Error::from_reason(cause.to_string())
}
