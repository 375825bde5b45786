//! Stops the broker at every I/O step of a workload, in every way, and starts it again.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use parking_lot::Mutex;

use crate::support::*;

fn batch_at(offset: i64) -> Batch {
    Batch::numbered(offset, 2).by(1, 0, offset as i32)
}

/// Two runs of a broker, with rolls, late maintenance and a clean stop each.
fn workload(config: LogConfig) -> Vec<Wreck> {
    let disk = SimulatedDisk::default();
    wrecks_during(&disk, 0, |acked| {
        for _ in 0..2 {
            let node = Node::start(&disk, config).unwrap();
            for round in 1..=16 {
                let info = node.append(&batch_at(node.log.offsets().log_end));
                if info.sync_due {
                    node.log.sync().unwrap();
                }
                acked.store(info.last_offset + 1, SeqCst);
                if round == 14 {
                    node.log.maintain().unwrap();
                }
            }
            node.dir.close(BROKER_EPOCH).unwrap();
        }
    })
}

/// Starts a broker, and checks that its log is whole, has what it must, and goes on from there.
fn check_recovery(disk: &SimulatedDisk, config: LogConfig, acked: i64) -> Node {
    let node = Node::start(disk, config).unwrap();
    let Offsets { log_end, synced, .. } = node.log.offsets();
    assert!(log_end >= acked, "the log ends at {log_end}, and {acked} was acknowledged");
    assert_eq!(synced, log_end);
    assert_numbered(&node.batches(), log_end);
    for offset in ((log_end - 10).max(0)..=log_end).step_by(2) {
        assert_eq!(node.append(&batch_at(offset)).base_offset, offset);
    }
    assert_eq!(node.log.offsets().log_end, log_end + 2);
    node
}

#[test]
fn a_kill_at_any_step_loses_nothing_acknowledged() {
    let wrecks = workload(small_segments());
    assert!(wrecks.len() > 100);
    for (disk, acked) in wrecks {
        check_recovery(&disk, small_segments(), acked);
    }
}

#[test]
fn a_power_cut_at_any_step_loses_nothing_acknowledged_by_a_durable_log() {
    let config = durable(small_segments());
    for (disk, acked) in workload(config) {
        for loss in LOSSES {
            check_recovery(&disk.after_power_cut(loss), config, acked);
        }
    }
}

#[test]
fn a_power_cut_leaves_any_log_whole_and_a_clean_marker_only_with_every_record() {
    let mut clean_starts = 0;
    for (disk, acked) in workload(small_segments()) {
        for loss in LOSSES {
            let node = check_recovery(&disk.after_power_cut(loss), small_segments(), 0);
            if node.dir.clean_shutdown_epoch().is_some() {
                clean_starts += 1;
                assert_eq!(node.log.offsets().log_end, acked + 2);
                assert_eq!(*node.log.recovery(), Recovery::default());
            }
        }
    }
    assert!(clean_starts > 0);
}

#[test]
fn a_second_crash_during_recovery_loses_nothing_more() {
    let config = small_segments();
    for (first, _) in workload(config).into_iter().step_by(9) {
        for disk in [first.after_power_cut(Loss::Hole), first.after_kill()] {
            let survivors = Node::start(&disk.after_kill(), config).unwrap().log.offsets().log_end;
            let recover = |acked: &AtomicI64| {
                let node = Node::start(&disk, config).unwrap();
                acked.store(node.log.offsets().synced, SeqCst);
            };
            for (second, synced) in wrecks_during(&disk, 0, recover) {
                for loss in LOSSES {
                    check_recovery(&second.after_power_cut(loss), config, synced);
                }
                check_recovery(&second, config, survivors);
            }
        }
    }
}

#[test]
fn a_start_scans_only_what_lies_above_the_recovery_point() {
    let mut node = Node::new(small_segments());
    node.fill(40);
    node.dir.close(BROKER_EPOCH).unwrap();
    let (opened, watched) = (Arc::new(Mutex::new(Vec::new())), node.disk.clone());
    let seen = opened.clone();
    watched.before_each_step(move |step, path| {
        if *step == Step::Open && path.extension().is_some_and(|extension| extension == "log") {
            seen.lock().push(path.to_owned());
        }
        Ok(())
    });
    node.kill_and_restart();
    assert_eq!(node.dir.clean_shutdown_epoch(), BROKER_EPOCH);
    assert_eq!(opened.lock().len(), 0);

    node.fill(3);
    node.append(&Batch::numbered(86, 1));
    opened.lock().clear();
    node.kill_and_restart();
    assert_eq!(node.dir.clean_shutdown_epoch(), None);
    assert_eq!(*opened.lock(), [segment_file(84)]);
    assert_eq!(node.log.recovery().scanned_bytes, Batch::numbered(86, 1).encode().len() as u64);
}

#[test]
fn a_clean_stop_does_not_vouch_for_a_log_that_was_never_opened() {
    let node = Node::new(small_segments());
    node.fill(9);
    node.dir.abandon();
    node.disk.edit(&segment_file(12), |bytes| bytes.truncate(bytes.len() - 1));
    open_dir(Arc::new(node.disk.clone()), ROOT.as_ref()).unwrap().close(BROKER_EPOCH).unwrap();
    let node = Node::start(&node.disk, node.config).unwrap();
    assert_eq!(node.dir.clean_shutdown_epoch(), BROKER_EPOCH);
    assert_numbered(&node.batches(), 16);
}
