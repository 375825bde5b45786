//! Stops a follower, or fails its disk, at every I/O step of a truncation and what follows it.

use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::support::*;

const OLD_END: i64 = 34;

/// The batches that replace cut ones are of an older epoch and of the same size, so that nothing
/// but the order of the writes keeps a cut batch from following them.
fn old_log(end: i64) -> Vec<u8> {
    [Batch::run(0..end.min(10), 1), Batch::run(10..end, EPOCH)].concat()
}

fn new_log(cut: i64, end: i64) -> Vec<u8> {
    let epoch = if cut <= 10 { 2 } else { EPOCH };
    let others = (cut..end).step_by(2).map(|at| Batch::stored(at, epoch).by(2, 0, at as i32));
    [old_log(cut), others.flat_map(|batch| batch.encode()).collect()].concat()
}

/// All is synced, and the recovery point is either at 0 or at the end.
fn follower(is_checkpointed: bool) -> Node {
    let mut node = Node::follower(small_segments());
    node.log.append_replicated(&old_log(OLD_END), EPOCH).unwrap();
    node.log.sync().unwrap();
    if is_checkpointed {
        node.restart();
        node.follow();
    }
    node
}

/// Starts a broker, and checks that its producers and epochs agree with its batches.
fn recovered(disk: &SimulatedDisk) -> Node {
    let node = Node::start(disk, small_segments()).unwrap();
    let batches = node.batches();
    assert_eq!(node.log.offsets().last_epoch, batches.last().map_or(-1, |it| it.leader_epoch));
    let last = batches.iter().rfind(|batch| batch.producer.0 == 1);
    let known = node.log.producers().into_iter().find(|producer| producer.producer_id == 1);
    assert_eq!(known.map(|it| it.last_sequence), last.map(|batch| batch.producer.2 + 1));
    node.assert_tidy();
    node
}

#[test]
fn a_crash_at_any_step_leaves_the_old_log_or_the_new_and_never_a_mixture() {
    for (cut, is_checkpointed) in
        [0, 10, 12, 30].into_iter().flat_map(|at| [(at, false), (at, true)])
    {
        let node = follower(is_checkpointed);
        let wrecks = wrecks_during(&node.disk, 0, |is_cut| {
            node.log.truncate(EPOCH, cut).unwrap();
            is_cut.store(1, SeqCst);
            node.replicate(&new_log(cut, cut + 16)[old_log(cut).len()..]);
        });
        for (disk, is_cut) in crashes(wrecks) {
            let node = recovered(&disk);
            let end = node.bounds().2;
            assert!(end >= cut);
            let wanted = if is_cut == 1 { new_log(cut, end) } else { old_log(end) };
            assert_eq!(node.segment_bytes(), wanted);
        }
    }
}

#[test]
fn a_truncation_that_a_kill_has_interrupted_is_not_undone_by_a_later_power_cut() {
    for cut in [10, 12, 30] {
        let node = follower(true);
        for (disk, _) in wrecks_during(&node.disk, 0, |_| _ = node.log.truncate(EPOCH, cut)) {
            let end = recovered(&disk).bounds().2;
            for loss in LOSSES {
                assert_eq!(recovered(&disk.after_power_cut(loss)).bounds().2, end);
            }
        }
    }
}

#[test]
fn a_crash_while_the_log_starts_anew_leaves_the_old_log_the_new_or_none() {
    let node = follower(true);
    let wrecks = wrecks_during(&node.disk, 0, |has_restarted| {
        node.log.restart_at(EPOCH, 21).unwrap();
        has_restarted.store(1, SeqCst);
        node.replicate(&Batch::run(20..40, 2));
    });
    for (disk, has_restarted) in crashes(wrecks) {
        let node = recovered(&disk);
        match node.bounds() {
            (21, 21, 21) => assert_eq!(node.log.size_bytes(), 0),
            (21, 21, end) => assert_eq!(node.segment_bytes(), Batch::run(20..end, 2)),
            (0, 0, end @ (0 | OLD_END)) if has_restarted == 0 => {
                assert_eq!(node.segment_bytes(), old_log(end));
            }
            bounds => panic!("the log has the bounds {bounds:?}"),
        }
    }
}

#[test]
fn after_a_disk_error_at_any_step_a_retry_or_a_restart_gets_there() {
    type Work = fn(&Log) -> Result<AppendInfo, LogError>;
    let truncate: Work = |log| {
        log.truncate(EPOCH, 10)?;
        log.append_replicated(&Batch::run(10..12, 2), EPOCH)
    };
    let restart: Work = |log| {
        log.restart_at(EPOCH, 11)?;
        log.append_replicated(&Batch::run(10..12, 2), EPOCH)
    };
    for (work, kept) in [(truncate, old_log(10)), (restart, Vec::new())] {
        let sound = follower(true);
        let steps = sound.disk.steps_of(|| work(&sound.log)).len();
        for (failing, kind) in
            (0..steps).flat_map(|at| [(at, ErrorKind::Other), (at, ErrorKind::StorageFull)])
        {
            let (mut node, count) = (follower(true), AtomicUsize::new(0));
            node.disk.before_each_step(move |_, _| match count.fetch_add(1, SeqCst) == failing {
                true => Err(kind.into()),
                false => Ok(()),
            });
            if work(&node.log).is_err() {
                if node.log.is_damaged() || node.dir.is_offline() {
                    node.kill_and_restart();
                    node.follow();
                }
                work(&node.log).unwrap();
            }
            node.disk.before_each_step(|_, _| Ok(()));
            node.log.sync().unwrap();
            let node = recovered(&node.disk.after_power_cut(Loss::Everything));
            assert_eq!(node.segment_bytes(), [&kept[..], &Batch::run(10..12, 2)].concat());
        }
    }
}
