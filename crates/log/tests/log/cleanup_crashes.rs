//! Stops the broker, or fails one call, at every I/O step of retention and compaction.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use crate::support::*;

const LOG_END: i64 = 40;

fn batch_at(offset: i64) -> Batch {
    Batch::numbered(offset, 2).by(1, 0, offset as i32)
}

/// Synced, and without a checkpoint, so that its producer is known only from its segments.
fn expired() -> Node {
    let node = Node::new(small_segments());
    (0..LOG_END).step_by(2).for_each(|offset| _ = node.append(&batch_at(offset)));
    node.log.sync().unwrap();
    node
}

/// Checks that the log has every record from its start on, and returns that start.
fn check_rest(node: &Node) -> i64 {
    let log_start = node.log.offsets().log_start;
    let wanted = (log_start..LOG_END).map(|it| (it, String::new(), Some(it.to_string())));
    assert_eq!(node.entries(), wanted.collect::<Vec<_>>());
    assert_eq!((node.log.offsets().log_end, node.log.recovery().cut_bytes), (LOG_END, 0));
    log_start
}

#[test]
fn a_crash_at_any_step_of_retention_leaves_the_old_start_or_the_new() {
    for is_full in [false, true] {
        let node = expired();
        node.faulty.set_faults(Faults { free_bytes: is_full.then_some(0), ..Faults::default() });
        let wrecks = wrecks_during(&node.disk, 0, |log_start| {
            for high_watermark in [24, LOG_END] {
                node.log.set_high_watermark(EPOCH, high_watermark);
                log_start.store(node.log.enforce_retention().unwrap().log_start, SeqCst);
            }
        });
        assert!(wrecks.len() > 30);
        for (disk, promised) in crashes(wrecks) {
            let node = Node::start(&disk, node.config).unwrap();
            let log_start = check_rest(&node);
            assert!(log_start >= promised && [0, 24, LOG_END].contains(&log_start));
            node.assert_tidy();
            assert!(is_full || node.append(&batch_at(LOG_END - 2)).base_offset == LOG_END - 2);
            assert_eq!(node.append(&batch_at(LOG_END)).base_offset, LOG_END);
        }
    }
}

#[test]
fn a_crash_at_any_step_of_deleting_records_brings_none_back_once_it_has_returned() {
    let node = Node::new(small_segments());
    (0..36).step_by(2).for_each(|offset| _ = node.append(&batch_at(offset)));
    node.commit();
    let wrecks = wrecks_during(&node.disk, 0, |log_start| {
        for offset in [5, 25, 36] {
            log_start.store(node.log.delete_records(EPOCH, offset).unwrap().log_start, SeqCst);
        }
        // This starts a segment exactly at the log start.
        node.append(&batch_at(36));
    });
    assert_eq!(node.base_offsets().last(), Some(&36));
    for (disk, promised) in crashes(wrecks) {
        let node = Node::start(&disk, node.config).unwrap();
        let Offsets { log_start, log_end, .. } = node.log.offsets();
        assert!(log_start >= promised && [0, 5, 25, 36].contains(&log_start));
        assert_eq!(node.entries().len() as i64, log_end - log_start);
        assert!(log_start == 0 || node.append(&batch_at(34)).base_offset == 34);
    }
}

/// Several groups of segments to merge, with a tombstone far from the value that it deletes.
fn dirty() -> Node {
    let node = Node::new(LogConfig { delete_retention_ms: 0, ..compacted() });
    node.write("gone=1 kept=1");
    for round in 0..12 {
        let records = format!("a={round} {}={round}", round % 5);
        if round % 2 == 0 { node.roll_with(&records) } else { node.write(&records) }
    }
    node.append(&Batch::keyed("gone a=last").by(1, 0, 0));
    node.roll_with("z=1");
    node.log.sync().unwrap();
    node
}

fn check_values(node: &Node, written: &[Entry]) {
    let entries = node.entries();
    assert_eq!(last_values(&entries), last_values(written));
    assert!(entries.iter().all(|entry| written.contains(entry)));
    assert!(entries.is_sorted_by(|before, after| before.0 < after.0));
    assert_eq!(node.append(&Batch::keyed("gone a=last").by(1, 0, 0)).base_offset, 26);
    assert_eq!(node.log.recovery().cut_bytes, 0);
    node.assert_tidy();
}

#[test]
fn a_crash_at_any_step_of_compaction_leaves_the_last_value_of_every_key() {
    let node = dirty();
    let written = node.entries();
    let wrecks = wrecks_during(&node.disk, 0, |_| (0..2).for_each(|_| _ = node.compact()));
    assert!(wrecks.len() > 100);
    assert_eq!(node.entries().len(), last_values(&written).len());
    for (disk, _) in crashes(wrecks) {
        let without_checkpoint = disk.after_kill();
        let _may_be_missing = without_checkpoint.remove(&file("klamm.checkpoint"));
        check_values(&Node::start(&without_checkpoint, node.config).unwrap(), &written);

        let recovered = Node::start(&disk, node.config).unwrap();
        check_values(&recovered, &written);
        recovered.commit();
        recovered.compact();
        check_values(&recovered, &written);
    }
}

#[test]
fn a_second_crash_while_a_swap_is_recovered_loses_nothing() {
    let node = dirty();
    let written = node.entries();
    for (first, _) in wrecks_during(&node.disk, 0, |_| _ = node.compact()).into_iter().step_by(3) {
        let recover = |_: &_| _ = Node::start(&first, node.config).unwrap();
        for (second, _) in wrecks_during(&first, 0, recover) {
            for loss in [Loss::Everything, Loss::AllButRemovals] {
                let recovered = Node::start(&second.after_power_cut(loss), node.config).unwrap();
                check_values(&recovered, &written);
            }
        }
    }
}

/// Runs `work` on a new node once for each of its steps, which then fails as on a full disk.
fn with_each_step_failing(make: fn() -> Node, work: fn(&Node), check: impl Fn(Node)) {
    let node = make();
    let steps = node.disk.steps_of(|| work(&node)).len();
    assert!(steps > 30);
    for failing in 0..steps {
        let (node, count) = (make(), AtomicUsize::new(0));
        node.disk.before_each_step(move |_, _| match count.fetch_add(1, SeqCst) == failing {
            true => Err(io::ErrorKind::StorageFull.into()),
            false => Ok(()),
        });
        work(&node);
        node.disk.before_each_step(|_, _| Ok(()));
        check(node);
    }
}

#[test]
fn an_error_at_any_step_of_compaction_loses_nothing() {
    let written = dirty().entries();
    let compact = |node: &Node| _ = node.log.compact(ROOMY, &AtomicBool::new(false));
    with_each_step_failing(dirty, compact, |node| {
        check_values(&Node::start(&node.disk.after_kill(), node.config).unwrap(), &written);
        // The error may have stopped the log. If not, it goes on.
        if node.log.maintain().is_ok() {
            node.compact();
            check_values(&node, &written);
        }
        let _may_be_stopped = node.dir.close(BROKER_EPOCH);
        check_values(&Node::start(&node.disk, node.config).unwrap(), &written);
    });
}

#[test]
fn an_error_at_any_step_of_retention_is_made_good_later() {
    let enforce = |node: &Node| {
        node.commit();
        let _may_fail = node.log.enforce_retention();
    };
    with_each_step_failing(expired, enforce, |mut node| {
        node.kill_and_restart();
        check_rest(&node);
        enforce(&node);
        assert_eq!(node.base_offsets(), [LOG_END]);
        node.assert_tidy();
    });
}
