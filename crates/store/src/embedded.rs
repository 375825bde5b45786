use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use redb::{Builder, Database};

use crate::files::{Files, OsFiles};
use crate::{Snapshot, StoreError, Tail, container, tables};

/// Each batch is read about once, so a larger cache would only hold memory. redb's default is 1 GiB.
const CACHE_BYTES: usize = 1 << 20;

/// The metadata log in one redb file. Every call blocks, and a write is on disk when it returns.
pub struct EmbeddedLog {
    files: Box<dyn Files>,
    path: PathBuf,
    cluster_id: String,
    state: Mutex<State>,
}

enum State {
    Open(Database),
    /// After an I/O error redb refuses everything until the file is opened again.
    Failed,
    Closed,
}

impl EmbeddedLog {
    /// Opens the file and verifies all of it. A file that does not exist is made only if
    /// `new_cluster_id` is given; the caller then holds the folder's lock.
    pub fn open(path: &Path, new_cluster_id: Option<&str>) -> Result<Self, StoreError> {
        Self::open_in(Box::new(OsFiles), path, new_cluster_id)
    }

    /// Like `open`, on other files than the operating system's.
    pub fn open_in(
        files: Box<dyn Files>,
        path: &Path,
        new_cluster_id: Option<&str>,
    ) -> Result<Self, StoreError> {
        contain_panic(|| {
            let database = match (open_verified(&*files, path), new_cluster_id) {
                (Err(StoreError::Missing), Some(cluster_id)) => create(&*files, path, cluster_id)?,
                (opened, _) => opened?,
            };
            // Also for an old file: the run that made it may have ended before this.
            files.sync_name(path)?;
            Ok(Self {
                files,
                path: path.to_owned(),
                cluster_id: tables::cluster_id(&database)?,
                state: Mutex::new(State::Open(database)),
            })
        })
    }

    pub fn cluster_id(&self) -> &str {
        &self.cluster_id
    }

    /// Stores all of the batches or none. `offset` must be the log's end.
    pub fn append(&self, offset: u64, batches: &[Vec<u8>]) -> Result<(), StoreError> {
        self.with_database(|database| tables::append(database, offset, batches))
    }

    pub fn read(&self, offset: u64) -> Result<Tail, StoreError> {
        self.with_database(|database| tables::read(database, offset))
    }

    /// Replaces the batches that the snapshot stands for, unless a later one already has.
    pub fn save_snapshot(&self, snapshot: &Snapshot) -> Result<(), StoreError> {
        self.with_database(|database| tables::save_snapshot(database, snapshot))
    }

    /// Frees the file. It cannot fail, since all that was written is on disk already.
    pub fn close(&self) {
        release(&mut self.state.lock(), State::Closed);
    }

    fn with_database<T>(
        &self,
        work: impl FnOnce(&Database) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut state = self.state.lock();
        let result = contain_panic(|| {
            if matches!(*state, State::Failed) {
                *state = State::Open(open_verified(&*self.files, &self.path)?);
            }
            match &*state {
                State::Open(database) => work(database),
                _ => Err(StoreError::Closed),
            }
        });
        if matches!(result, Err(StoreError::Io(_) | StoreError::Damaged(_))) {
            release(&mut state, State::Failed);
        }
        result
    }
}

impl Drop for EmbeddedLog {
    fn drop(&mut self) {
        self.close();
    }
}

fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

fn open_verified(files: &dyn Files, path: &Path) -> Result<Database, StoreError> {
    // After a failed fsync Linux still serves the pages that it could not write, and never tries
    // them again. A commit that passed the check by them would leave a hole under all later ones.
    files.forget_cached(path);
    let opened = files.open(builder().set_check_integrity_on_open(true), path);
    opened.map_err(|error| container::explain(path, error.into()))
}

/// The file gets its name only once it is whole. So a crash here leaves no store rather than half
/// of one, and an empty or headless file under that name is always damage.
fn create(files: &dyn Files, path: &Path, cluster_id: &str) -> Result<Database, StoreError> {
    let draft = path.with_added_extension("new");
    let database = files.create(&builder(), &draft)?;
    tables::initialize(&database, cluster_id)?;
    files.rename(&draft, path)?;
    Ok(database)
}

fn release(state: &mut State, next: State) {
    let previous = std::mem::replace(state, next);
    // Dropping a database writes to it. Whatever goes wrong there, the next open finds.
    let _ = catch_unwind(AssertUnwindSafe(|| drop(previous)));
}

/// redb asserts on what it reads, so damage can show as a panic.
fn contain_panic<T>(work: impl FnOnce() -> Result<T, StoreError>) -> Result<T, StoreError> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(StoreError::Damaged("redb cannot make sense of it".into())))
}
