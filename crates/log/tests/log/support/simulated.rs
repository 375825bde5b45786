//! A disk in memory that knows what has been synced, and can lose its power at any step.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, IoSlice};
use std::ops::Range;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use klamm_log::{File, FileSystem, OpenMode};
use parking_lot::Mutex;

use super::losses::{Content, Inode, Loss, after_power_cut};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Step {
    Open,
    Look,
    Read(usize),
    PageIn,
    Write,
    Truncate,
    Allocate,
    WriteBack(Range<u64>),
    Sync,
    ChangeEntry,
}

/// Runs before each step, and may block it or fail it.
type Hook = Arc<dyn Fn(&Step, &Path) -> io::Result<()> + Send + Sync>;

struct State {
    inodes: Vec<Inode>,
    steps: Vec<Step>,
    hook: Option<Hook>,
}

#[derive(Clone)]
pub(crate) struct SimulatedDisk(Arc<Mutex<State>>);

impl Default for SimulatedDisk {
    fn default() -> Self {
        Self::holding(vec![Inode::directory()])
    }
}

impl State {
    fn entries(&mut self, dir: &Path) -> io::Result<&mut BTreeMap<String, usize>> {
        let inode = self.find(dir)?;
        self.inodes[inode].now.entries.as_mut().ok_or(ErrorKind::NotADirectory.into())
    }

    fn find(&mut self, path: &Path) -> io::Result<usize> {
        let Some(parent) = path.parent() else { return Ok(0) };
        self.entries(parent)?.get(&name_of(path)).copied().ok_or(ErrorKind::NotFound.into())
    }

    fn link(&mut self, path: &Path, inode: usize) -> io::Result<usize> {
        self.entries(path.parent().unwrap())?.insert(name_of(path), inode);
        Ok(inode)
    }

    fn create(&mut self, path: &Path, inode: Inode) -> io::Result<usize> {
        self.inodes.push(inode);
        self.link(path, self.inodes.len() - 1)
    }

    fn unlink(&mut self, path: &Path) -> io::Result<usize> {
        let removed = self.entries(path.parent().unwrap())?.remove(&name_of(path));
        removed.ok_or(ErrorKind::NotFound.into())
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap().to_str().unwrap().to_owned()
}

impl SimulatedDisk {
    fn holding(inodes: Vec<Inode>) -> Self {
        Self(Arc::new(Mutex::new(State { inodes, steps: Vec::new(), hook: None })))
    }

    /// The disk that a machine would find if this one lost its power now.
    pub(crate) fn after_power_cut(&self, loss: Loss) -> Self {
        Self::holding(after_power_cut(&self.0.lock().inodes, loss))
    }

    /// The disk that a new process would find if the present one were killed now.
    pub(crate) fn after_kill(&self) -> Self {
        Self::holding(self.0.lock().inodes.clone())
    }

    pub(crate) fn before_each_step(
        &self,
        hook: impl Fn(&Step, &Path) -> io::Result<()> + Send + Sync + 'static,
    ) {
        self.0.lock().hook = Some(Arc::new(hook));
    }

    /// The steps that `work` takes.
    pub(crate) fn steps_of<T>(&self, work: impl FnOnce() -> T) -> Vec<Step> {
        self.0.lock().steps.clear();
        work();
        self.0.lock().steps.clone()
    }

    /// Grows by one for each open file.
    pub(crate) fn handles(&self) -> usize {
        Arc::strong_count(&self.0)
    }

    pub(crate) fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (state, mut files) = (self.0.lock(), BTreeMap::new());
        let mut pending = vec![(PathBuf::from("/"), 0)];
        while let Some((path, inode)) = pending.pop() {
            let Content { bytes, entries } = &state.inodes[inode].now;
            match entries {
                Some(entries) => pending.extend(entries.iter().map(|(n, i)| (path.join(n), *i))),
                None => drop(files.insert(path, bytes.clone())),
            }
        }
        files
    }

    pub(crate) fn content(&self, path: &Path) -> Vec<u8> {
        let mut state = self.0.lock();
        let inode = state.find(path).unwrap();
        state.inodes[inode].now.bytes.clone()
    }

    /// Changes or makes a file behind the broker's back.
    pub(crate) fn edit(&self, path: &Path, edit: impl FnOnce(&mut Vec<u8>)) {
        let mut state = self.0.lock();
        let inode = state.find(path).or_else(|_| state.create(path, Inode::default())).unwrap();
        edit(&mut state.inodes[inode].now.bytes);
    }

    fn step<T>(
        &self,
        step: Step,
        path: &Path,
        run: impl FnOnce(&mut State) -> io::Result<T>,
    ) -> io::Result<T> {
        let hook = self.0.lock().hook.clone();
        hook.map_or(Ok(()), |hook| hook(&step, path))?;
        let mut state = self.0.lock();
        state.steps.push(step);
        run(&mut state)
    }
}

impl FileSystem for SimulatedDisk {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Arc<dyn File>> {
        let inode = self.step(Step::Open, path, |state| match state.find(path) {
            Err(_) if mode == OpenMode::Create => state.create(path, Inode::default()),
            found => found,
        })?;
        Ok(Arc::new(SimulatedFile { disk: self.clone(), path: path.to_owned(), inode }))
    }

    fn size(&self, path: &Path) -> io::Result<u64> {
        self.step(Step::Look, path, |state| {
            state.find(path).map(|inode| state.inodes[inode].now.bytes.len() as u64)
        })
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        self.step(Step::Look, path, |state| Ok(state.entries(path)?.keys().cloned().collect()))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.step(Step::ChangeEntry, path, |state| match state.find(path) {
            Ok(_) => Err(ErrorKind::AlreadyExists.into()),
            Err(_) => state.create(path, Inode::directory()).map(drop),
        })
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.step(Step::ChangeEntry, from, |state| {
            state.unlink(from).and_then(|inode| state.link(to, inode)).map(drop)
        })
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.step(Step::ChangeEntry, path, |state| state.unlink(path).map(drop))
    }

    fn remove_tree(&self, path: &Path) -> io::Result<()> {
        self.list(path)?.iter().try_for_each(|name| self.remove(&path.join(name)))?;
        self.remove(path)
    }
}

struct SimulatedFile {
    disk: SimulatedDisk,
    path: PathBuf,
    inode: usize,
}

impl SimulatedFile {
    fn step<T>(&self, step: Step, run: impl FnOnce(&mut Inode) -> T) -> io::Result<T> {
        self.disk.step(step, &self.path, |state| Ok(run(&mut state.inodes[self.inode])))
    }
}

impl File for SimulatedFile {
    fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.step(Step::Read(buffer.len()), |inode| {
            io::Read::read_exact(
                &mut inode.now.bytes.get(position as usize..).unwrap_or_default(),
                buffer,
            )
        })?
    }

    fn write_at(&self, position: u64, parts: &[IoSlice<'_>]) -> io::Result<usize> {
        self.step(Step::Write, |inode| {
            inode.unwritten.end = inode.unwritten.end.min(position as usize);
            let mut cursor = io::Cursor::new(&mut inode.now.bytes);
            cursor.set_position(position);
            io::Write::write_vectored(&mut cursor, parts)
        })?
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.step(Step::Truncate, |inode| {
            inode.now.bytes.resize(size as usize, 0);
            inode.unwritten.end = inode.unwritten.end.min(size as usize);
        })
    }

    fn allocate(&self, _: u64) -> io::Result<()> {
        self.step(Step::Allocate, |_| ())
    }

    /// Covers only what was written before the call, as a real one need not cover more.
    fn sync(&self) -> io::Result<()> {
        let before = self.disk.0.lock().inodes[self.inode].writable();
        self.step(Step::Sync, |inode| inode.synced = before)
            .inspect_err(|_| self.disk.0.lock().inodes[self.inode].fail_write_back())
    }

    fn forget_cached(&self) {
        let inode = &mut self.disk.0.lock().inodes[self.inode];
        (inode.now, inode.unwritten) = (inode.writable(), 0..0);
    }

    fn start_write_back(&self, range: Range<u64>) {
        let _a_hint = self.step(Step::WriteBack(range), |_| ());
    }

    fn page_in(&self, _: Range<u64>) -> io::Result<()> {
        self.step(Step::PageIn, |_| ())
    }

    fn try_lock(&self) -> io::Result<bool> {
        Ok(true)
    }

    fn as_fd(&self) -> Option<BorrowedFd<'_>> {
        None
    }
}
