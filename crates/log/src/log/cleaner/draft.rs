//! The file in which a pass writes a segment, before that takes the place of others.

use std::io::{self, IoSlice};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::batch::Header;
use crate::disk::Disk;
use crate::error::{Context, Result};
use crate::fs::{File, OpenMode, write_all};
use crate::log::WRITE_BACK_STEP_BYTES;
use crate::segment::{Aborted, Index, Summary};

const BUFFER_BYTES: usize = 1 << 20;

/// Dropping it removes the file, unless it is committed.
pub(super) struct Draft<'a> {
    disk: &'a Disk,
    pub(super) path: PathBuf,
    pub(super) file: Arc<dyn File>,
    pub(super) summary: Summary,
    pub(super) index: Arc<Index>,
    pub(super) is_committed: bool,
    buffer: Vec<u8>,
}

impl<'a> Draft<'a> {
    pub(super) fn create(disk: &'a Disk, path: &Path, base_offset: i64) -> Result<Self> {
        disk.remove(path)?;
        Ok(Self {
            disk,
            path: path.to_owned(),
            file: disk.open(path, OpenMode::Create)?,
            summary: Summary::empty(base_offset),
            index: Arc::default(),
            is_committed: false,
            buffer: Vec::new(),
        })
    }

    pub(super) fn push(&mut self, header: &Header, body: &[u8], interval_bytes: u32) -> Result<()> {
        if !self.summary.can_address(header.size(), header.last_offset()) {
            return Err(io::ErrorKind::FileTooLarge.into()).context("write", &self.path);
        }
        self.summary.extend(header, &mut self.index, interval_bytes);
        self.buffer.extend_from_slice(&header.0);
        self.buffer.extend_from_slice(body);
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    pub(super) fn add_aborted(&mut self, aborted: Aborted) {
        Arc::make_mut(&mut self.index).add_aborted(aborted);
    }

    fn flush(&mut self) -> Result<()> {
        let end = u64::from(self.summary.size);
        let start = end - self.buffer.len() as u64;
        let parts = &mut [IoSlice::new(&self.buffer)];
        write_all(&*self.file, start, parts).context("write", &self.path)?;
        self.buffer.clear();
        // This also keeps the final sync short, which nothing can interrupt.
        let step_of = |position| position / WRITE_BACK_STEP_BYTES * WRITE_BACK_STEP_BYTES;
        if step_of(start) < step_of(end) {
            self.file.start_write_back(step_of(start)..step_of(end));
        }
        Ok(())
    }

    pub(super) fn sync(&mut self) -> Result<()> {
        self.flush()?;
        self.disk.sync(&*self.file, &self.path)
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        // After a failed fsync, a checkpoint that names the draft may or may not be on disk.
        if !self.is_committed && self.disk.check_online().is_ok() {
            let _else_the_next_start_does_it = self.disk.remove(&self.path);
        }
    }
}
