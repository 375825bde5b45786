use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use parking_lot::Mutex;

use super::{LOSSES, SimulatedDisk, Step};

/// A disk as a crash leaves it, and how far the work had been acknowledged.
pub(crate) type Wreck = (SimulatedDisk, i64);

/// Copies the disk before each step of `work`, and after the last.
pub(crate) fn wrecks_during(
    disk: &SimulatedDisk,
    acked: i64,
    work: impl FnOnce(&AtomicI64),
) -> Vec<Wreck> {
    let (wrecks, acked) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicI64::new(acked)));
    let copy = {
        let (disk, wrecks, acked) = (disk.clone(), wrecks.clone(), acked.clone());
        move || wrecks.lock().push((disk.after_kill(), acked.load(SeqCst)))
    };
    let copy_at_step = copy.clone();
    disk.before_each_step(move |step, _| {
        if !matches!(step, Step::Look | Step::Read(_)) {
            copy_at_step();
        }
        Ok(())
    });
    work(&acked);
    disk.before_each_step(|_, _| Ok(()));
    copy();
    std::mem::take(&mut wrecks.lock())
}

/// Each wreck as a kill leaves it, and as every kind of power cut does.
pub(crate) fn crashes(wrecks: Vec<Wreck>) -> impl Iterator<Item = Wreck> {
    wrecks.into_iter().flat_map(|(disk, acked)| {
        let cut = LOSSES.map(|loss| disk.after_power_cut(loss));
        cut.into_iter().chain([disk]).map(move |disk| (disk, acked))
    })
}

pub(crate) fn each_bit_flipped(
    disk: &SimulatedDisk,
    path: &Path,
) -> impl Iterator<Item = SimulatedDisk> {
    (0..disk.content(path).len()).map(move |at| {
        let flipped = disk.after_kill();
        flipped.edit(path, |bytes| bytes[at] ^= 1 << (at % 7));
        flipped
    })
}
