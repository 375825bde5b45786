//! The embedded metadata log. Every call runs on libuv's pool, never on the JavaScript thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use klamm_store::{EmbeddedLog, Snapshot, StoreError, UnsyncedFiles};
use napi::bindgen_prelude::{AsyncTask, Buffer, ToNapiValue, TypeName, Uint8Array};
use napi::{Env, Error, JsError, Result, Task};
use napi_derive::napi;

#[napi(object)]
pub struct MetadataLogSnapshot {
    pub end_offset: i64,
    pub data: Buffer,
}

#[napi(object)]
pub struct MetadataLogTail {
    pub snapshot: Option<MetadataLogSnapshot>,
    pub batches: Vec<Buffer>,
}

#[napi]
pub struct MetadataLog {
    log: Arc<EmbeddedLog>,
}

#[napi]
impl MetadataLog {
    #[napi(catch_unwind, ts_return_type = "Promise<MetadataLog>")]
    pub fn open(
        path: String,
        new_cluster_id: Option<String>,
        is_temporary: Option<bool>,
    ) -> AsyncTask<StoreTask<MetadataLog>> {
        spawn(move || {
            let (path, new_cluster_id) = (Path::new(&path), new_cluster_id.as_deref());
            let log = if is_temporary == Some(true) {
                EmbeddedLog::open_in(Box::new(UnsyncedFiles), path, new_cluster_id)?
            } else {
                EmbeddedLog::open(path, new_cluster_id)?
            };
            Ok(MetadataLog { log: Arc::new(log) })
        })
    }

    #[napi(catch_unwind, getter)]
    pub fn cluster_id(&self) -> String {
        self.log.cluster_id().to_owned()
    }

    #[napi(catch_unwind, ts_return_type = "Promise<void>")]
    pub fn append(&self, offset: i64, batches: Vec<Uint8Array>) -> AsyncTask<StoreTask<()>> {
        let log = Arc::clone(&self.log);
        let batches: Vec<_> = batches.iter().map(|batch| batch.to_vec()).collect();
        spawn(move || log.append(offset as u64, &batches))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<MetadataLogTail>")]
    pub fn read(&self, offset: i64) -> AsyncTask<StoreTask<MetadataLogTail>> {
        let log = Arc::clone(&self.log);
        spawn(move || {
            let tail = log.read(offset as u64)?;
            Ok(MetadataLogTail {
                snapshot: tail.snapshot.map(|snapshot| MetadataLogSnapshot {
                    end_offset: snapshot.end_offset as i64,
                    data: snapshot.data.into(),
                }),
                batches: tail.batches.into_iter().map(Buffer::from).collect(),
            })
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<void>")]
    pub fn save_snapshot(&self, end_offset: i64, data: &[u8]) -> AsyncTask<StoreTask<()>> {
        let log = Arc::clone(&self.log);
        let snapshot = Snapshot { end_offset: end_offset as u64, data: data.to_vec() };
        spawn(move || log.save_snapshot(&snapshot))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<void>")]
    pub fn close(&self) -> AsyncTask<StoreTask<()>> {
        let log = Arc::clone(&self.log);
        spawn(move || {
            log.close();
            Ok(())
        })
    }
}

type Outcome<T> = std::result::Result<T, StoreError>;

/// Rejects with an error whose `code` names the kind of `StoreError`.
pub struct StoreTask<T>(Option<Box<dyn FnOnce() -> Outcome<T> + Send>>);

fn spawn<T>(work: impl FnOnce() -> Outcome<T> + Send + 'static) -> AsyncTask<StoreTask<T>>
where
    StoreTask<T>: Task,
{
    AsyncTask::new(StoreTask(Some(Box::new(work))))
}

impl<T: ToNapiValue + TypeName + Send + 'static> Task for StoreTask<T> {
    type Output = Outcome<T>;
    type JsValue = T;

    fn compute(&mut self) -> Result<Outcome<T>> {
        let work = self.0.take().ok_or_else(|| Error::from_reason("a store task ran twice"))?;
        catch_unwind(AssertUnwindSafe(work))
            .map_err(|_| Error::from_reason("the metadata store panicked"))
    }

    fn resolve(&mut self, env: Env, outcome: Outcome<T>) -> Result<T> {
        outcome.map_err(|error| {
            JsError::from(Error::new(code_of(&error), error.to_string())).into_unknown(env).into()
        })
    }
}

fn code_of(error: &StoreError) -> &'static str {
    match error {
        StoreError::Missing => "missing",
        StoreError::Locked => "locked",
        StoreError::Damaged(_) => "damaged",
        StoreError::NewerFormat { .. } => "newer-format",
        StoreError::Conflict { .. } => "conflict",
        StoreError::Io(_) => "unavailable",
        StoreError::Closed => "closed",
    }
}
