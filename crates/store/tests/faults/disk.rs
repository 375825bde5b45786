//! One folder in memory, behind a page cache that behaves as Linux's does.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use klamm_store::Files;
use parking_lot::Mutex;
use redb::{BackendError, Builder, Database, DatabaseError, StorageBackend};

/// What a disk writes as a whole.
const SECTOR_BYTES: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Step {
    Read,
    Write,
    Resize,
    Sync,
    ChangeEntry,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Fault {
    /// Neither that step nor any later one happens.
    Kill,
    /// That step alone fails. A sync then writes only some sectors, and takes all for written.
    Fail,
    /// From then on no file grows, and each write stops halfway.
    Fill,
}

#[derive(Debug, Clone, Default)]
struct Inode {
    cached: Vec<u8>,
    stored: Vec<u8>,
    dirty_sectors: BTreeSet<usize>,
}

impl Inode {
    fn touch(&mut self, start: usize, end: usize) {
        self.dirty_sectors.extend(start / SECTOR_BYTES..end.div_ceil(SECTOR_BYTES));
    }

    fn write_back(&mut self, mut is_written: impl FnMut() -> bool) {
        for sector in std::mem::take(&mut self.dirty_sectors).into_iter().filter(|_| is_written()) {
            copy_sector(&self.cached, &mut self.stored, sector);
        }
    }
}

fn copy_sector(from: &[u8], to: &mut [u8], sector: usize) {
    let end = from.len().min(to.len()).min((sector + 1) * SECTOR_BYTES);
    let start = end.min(sector * SECTOR_BYTES);
    to[start..end].copy_from_slice(&from[start..end]);
}

/// Much faster than `Vec::resize` in a debug build.
fn resized(bytes: &[u8], length: usize) -> Vec<u8> {
    let (mut resized, kept) = (vec![0; length], length.min(bytes.len()));
    resized[..kept].copy_from_slice(&bytes[..kept]);
    resized
}

#[derive(Debug, Clone, Default)]
struct State {
    inodes: Vec<Inode>,
    names: BTreeMap<PathBuf, usize>,
    synced_names: BTreeMap<PathBuf, usize>,
    steps: Vec<Step>,
    fault: Option<(usize, Fault)>,
}

impl State {
    fn step(&mut self, step: Step) -> io::Result<()> {
        self.steps.push(step);
        match self.struck() {
            Some((_, Fault::Kill)) => Err(io::Error::other("killed")),
            Some((at, Fault::Fail)) if at + 1 == self.steps.len() => Err(io::Error::other("EIO")),
            _ => Ok(()),
        }
    }

    fn struck(&self) -> Option<(usize, Fault)> {
        self.fault.filter(|(at, _)| *at < self.steps.len())
    }

    fn has(&self, fault: Fault) -> bool {
        self.struck().is_some_and(|(_, struck)| struck == fault)
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Disk(Arc<Mutex<State>>);

impl Disk {
    /// Sets a fault before a step, counted from now. Returns the steps since the last call.
    pub(crate) fn arm(&self, fault: Option<(usize, Fault)>) -> Vec<Step> {
        let mut state = self.0.lock();
        state.fault = fault;
        std::mem::take(&mut state.steps)
    }

    pub(crate) fn struck(&self) -> Option<Fault> {
        self.0.lock().struck().map(|(_, fault)| fault)
    }

    /// A copy, as a new process would find it.
    pub(crate) fn after_kill(&self) -> Self {
        let state = State { steps: Vec::new(), fault: None, ..self.0.lock().clone() };
        Self(Arc::new(Mutex::new(state)))
    }

    /// A copy that has any part of the sectors, sizes and names that were not synced.
    pub(crate) fn after_power_cut(&self, rng: &mut Rng) -> Self {
        let copy = self.after_kill();
        let mut state = copy.0.lock();
        for inode in &mut state.inodes {
            if rng.bool() {
                inode.stored = resized(&inode.stored, inode.cached.len());
            }
            let kept_share = [0.0, 0.5, 0.9, 1.0][rng.usize(..4)];
            inode.write_back(|| rng.f32() < kept_share);
            inode.cached = inode.stored.clone();
        }
        let names = if rng.u8(..4) == 0 { &state.names } else { &state.synced_names }.clone();
        (state.names, state.synced_names) = (names.clone(), names);
        drop(state);
        copy
    }

    /// Changes a file on the disk, behind the store's back.
    pub(crate) fn edit(&self, path: &Path, edit: impl FnOnce(&mut Vec<u8>)) {
        let mut state = self.0.lock();
        let number = state.names[path];
        let inode = &mut state.inodes[number];
        edit(&mut inode.cached);
        inode.stored = inode.cached.clone();
    }
}

impl Files for Disk {
    fn open(&self, builder: &Builder, path: &Path) -> Result<Database, DatabaseError> {
        let mut state = self.0.lock();
        state.step(Step::Read)?;
        let inode = *state.names.get(path).ok_or(io::Error::from(ErrorKind::NotFound))?;
        // As `Builder::open` does. With a backend, redb would make a new database in it.
        if state.inodes[inode].cached.is_empty() {
            return Err(io::Error::from(ErrorKind::InvalidData).into());
        }
        drop(state);
        builder.create_with_backend(Backend { disk: self.clone(), inode })
    }

    fn create(&self, builder: &Builder, path: &Path) -> Result<Database, DatabaseError> {
        let mut state = self.0.lock();
        state.step(Step::ChangeEntry)?;
        let inode = state.inodes.len();
        state.inodes.push(Inode::default());
        state.names.insert(path.to_owned(), inode);
        drop(state);
        builder.create_with_backend(Backend { disk: self.clone(), inode })
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.0.lock();
        state.step(Step::ChangeEntry)?;
        let inode = state.names.remove(from).ok_or(ErrorKind::NotFound)?;
        state.names.insert(to.to_owned(), inode);
        Ok(())
    }

    fn sync_name(&self, _: &Path) -> io::Result<()> {
        let mut state = self.0.lock();
        state.step(Step::Sync)?;
        state.synced_names = state.names.clone();
        Ok(())
    }

    fn forget_cached(&self, path: &Path) {
        let mut state = self.0.lock();
        let Some(&number) = state.names.get(path) else { return };
        let inode = &mut state.inodes[number];
        let mut bytes = resized(&inode.stored, inode.cached.len());
        inode.dirty_sectors.iter().for_each(|it| copy_sector(&inode.cached, &mut bytes, *it));
        inode.cached = bytes;
    }
}

#[derive(Debug)]
struct Backend {
    disk: Disk,
    inode: usize,
}

impl Backend {
    /// `run` is told whether the disk is full.
    fn step<T>(
        &self,
        step: Step,
        run: impl FnOnce(&mut Inode, bool) -> Result<T, ErrorKind>,
    ) -> Result<T, BackendError> {
        let mut state = self.disk.0.lock();
        state.step(step).map_err(BackendError::Io)?;
        let is_full = state.has(Fault::Fill);
        run(&mut state.inodes[self.inode], is_full).map_err(|kind| BackendError::Io(kind.into()))
    }
}

impl StorageBackend for Backend {
    fn len(&self) -> Result<u64, BackendError> {
        self.step(Step::Read, |inode, _| Ok(inode.cached.len() as u64))
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.step(Step::Read, |inode, _| {
            let bytes = inode.cached.get(offset as usize..offset as usize + out.len());
            bytes.map(|bytes| out.copy_from_slice(bytes)).ok_or(ErrorKind::UnexpectedEof)
        })
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        self.step(Step::Resize, |inode, is_full| {
            let (old, new) = (inode.cached.len(), length as usize);
            if is_full && new > old {
                return Err(ErrorKind::StorageFull);
            }
            // What was cut off and grows again is zeros, whatever the disk still has there.
            inode.touch(old, new.min(inode.stored.len()));
            inode.cached = resized(&inode.cached, new);
            Ok(())
        })
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        let mut state = self.disk.0.lock();
        let outcome = state.step(Step::Sync);
        if !state.has(Fault::Kill) {
            let (rng, inode) = (&mut Rng::with_seed(state.steps.len() as u64), self.inode);
            let inode = &mut state.inodes[inode];
            if inode.stored.len() != inode.cached.len() {
                inode.stored = resized(&inode.stored, inode.cached.len());
            }
            inode.write_back(|| outcome.is_ok() || rng.bool());
        }
        outcome.map_err(BackendError::Io)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.step(Step::Write, |inode, is_full| {
            let whole_half = data.len() / 2 / SECTOR_BYTES * SECTOR_BYTES;
            let (start, length) = (offset as usize, if is_full { whole_half } else { data.len() });
            inode.cached[start..start + length].copy_from_slice(&data[..length]);
            inode.touch(start, start + length);
            if is_full { Err(ErrorKind::StorageFull) } else { Ok(()) }
        })
    }
}
