//! A store on a simulated disk, and what it has promised.

use std::path::Path;

use fastrand::Rng;
use klamm_store::{EmbeddedLog, Snapshot, StoreError, Tail};

use crate::disk::{Disk, Fault, Step};

const PATH: &str = "/data/metadata.redb";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Operation {
    Open,
    /// Two batches of so many bytes.
    Append(usize),
    /// Of all but the last batch.
    SaveSnapshot,
    Read,
    Close,
}

pub(crate) struct World {
    disk: Disk,
    log: Option<EmbeddedLog>,
    /// What it may hold: more than one, while a write that has failed is in doubt.
    allowed: Vec<Tail>,
    /// Once it has been open, a missing file must not be made anew.
    exists: bool,
    pub(crate) rng: Rng,
    story: String,
}

impl World {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            disk: Disk::default(),
            log: None,
            allowed: vec![Tail { snapshot: None, batches: Vec::new() }],
            exists: false,
            rng: Rng::with_seed(seed),
            story: format!("seed {seed}"),
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.log.is_some()
    }

    fn on(&mut self, disk: Disk, event: &str) -> Self {
        let (allowed, story) = (self.allowed.clone(), format!("{}\n{event}", self.story));
        Self { disk, log: None, allowed, exists: self.exists, rng: self.rng.fork(), story }
    }

    pub(crate) fn killed(&mut self) -> Self {
        self.on(self.disk.after_kill(), "kill")
    }

    pub(crate) fn without_power(&mut self) -> Self {
        let disk = self.disk.after_power_cut(&mut self.rng);
        self.on(disk, "power cut")
    }

    /// Opens the store first if it is closed.
    pub(crate) fn play(&mut self, operations: &[Operation]) {
        for &operation in operations {
            if !self.is_open() && operation != Operation::Open {
                self.apply(Operation::Open, None);
            }
            self.apply(operation, None);
        }
    }

    /// Runs an operation with a fault before one of its steps, and returns the steps that it took.
    pub(crate) fn apply(&mut self, operation: Operation, at: Option<(usize, Fault)>) -> Vec<Step> {
        if self.is_open() && self.allowed.len() > 1 && operation != Operation::Read {
            self.apply(Operation::Read, None);
        }
        self.story += &format!("\n{operation:?} {at:?}");
        self.disk.arm(at);
        let (outcome, struck) = (self.run(operation), self.disk.struck());
        if let Err(error) = outcome {
            let is_due = struck.is_some() && matches!(error, StoreError::Io(_));
            assert!(is_due, "{error:?} after\n{}", self.story);
        }
        if struck == Some(Fault::Kill) {
            self.log = None;
        }
        self.disk.arm(None)
    }

    fn run(&mut self, operation: Operation) -> Result<(), StoreError> {
        let mut next = self.allowed[0].clone();
        let start = next.snapshot.as_ref().map_or(0, |it| it.end_offset);
        let end = start + next.batches.len() as u64;
        let mut bytes = |length: usize| self.rng.u64(..).to_le_bytes().repeat(length / 8);
        match (operation, &self.log) {
            (Operation::Open, _) => {
                self.log = None;
                let (files, new_id) = (Box::new(self.disk.clone()), (!self.exists).then_some("id"));
                self.log = Some(EmbeddedLog::open_in(files, Path::new(PATH), new_id)?);
                self.exists = true;
            }
            (Operation::Append(length), Some(log)) => {
                let batches = [bytes(length), bytes(length)];
                next.batches.extend(batches.clone());
                self.allowed.push(next);
                log.append(end, &batches)?;
                self.allowed.remove(0);
            }
            (Operation::SaveSnapshot, _) if next.batches.len() < 2 => {}
            (Operation::SaveSnapshot, Some(log)) => {
                let snapshot = Snapshot { end_offset: end - 1, data: bytes(5000) };
                let batches = Vec::from_iter(next.batches.pop());
                self.allowed.push(Tail { snapshot: Some(snapshot.clone()), batches });
                log.save_snapshot(&snapshot)?;
                self.allowed.remove(0);
            }
            // The controller acts on what it reads, so that must last too.
            (Operation::Read, Some(log)) => {
                let tail = log.read(0)?;
                assert!(self.allowed.contains(&tail), "a write is lost after\n{}", self.story);
                self.allowed = vec![tail];
            }
            (Operation::Close, _) => self.log = None,
            (_, None) => unreachable!("it is closed"),
        }
        Ok(())
    }

    /// In a copy of an open store, flips a bit that is in use or cuts the file. Then the store has
    /// all, or refuses.
    pub(crate) fn check_any_harm(&mut self) {
        let mut harmed = self.without_power();
        let rng = &mut self.rng;
        harmed.disk.edit(Path::new(PATH), |bytes| {
            let mut places = std::iter::repeat_with(|| rng.usize(..bytes.len())).take(100_000);
            let in_use = places.find(|at| !matches!(bytes[*at], 0 | 0xff)).unwrap_or(0);
            match rng.u8(..8) {
                0 => bytes.truncate(in_use / 4096 * 4096),
                1 | 2 => bytes[rng.usize(..320)] ^= 1 << rng.u8(..8),
                _ => bytes[in_use] ^= 1 << rng.u8(..8),
            }
        });
        harmed.story += "\nharm";
        let outcome = harmed.run(Operation::Open).and_then(|()| harmed.run(Operation::Read));
        let is_clear = matches!(outcome, Ok(()) | Err(StoreError::Damaged(_)));
        assert!(is_clear, "{outcome:?} after\n{}", harmed.story);
    }
}
