use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::support::*;

fn with_free_bytes(bytes: u64) -> Faults {
    Faults { free_bytes: Some(bytes), ..Faults::default() }
}

#[test]
fn a_failed_fsync_takes_every_log_offline_for_good() {
    let mut node = Node::new(durable(LogConfig::default()));
    let other = node.dir.open_log("orders", 1, TOPIC_ID, node.config).unwrap();
    node.fill(1);
    node.faulty.set_faults(Faults { fail_syncs: true, ..Faults::default() });
    assert_eq!(node.log.sync().unwrap_err().code(), code::STORAGE_ERROR);
    node.faulty.set_faults(Faults::default());

    assert!(node.dir.is_offline());
    let batch = Batch::numbered(2, 1).encode();
    let steps = node.disk.steps_of(|| {
        let errors = [
            node.log.sync().unwrap_err(),
            node.log.maintain().unwrap_err(),
            node.log.try_append(&batch, PRODUCE).unwrap().unwrap_err(),
            other.append(&batch, PRODUCE).unwrap_err(),
            node.dir.close(BROKER_EPOCH).unwrap_err(),
        ];
        assert!(errors.iter().all(|error| matches!(error, LogError::Offline { .. })), "{errors:?}");
    });
    assert!(!steps.contains(&Step::Sync));
    assert_eq!(node.log.offsets().synced, 0);
    node.kill_and_restart();
    assert_eq!(node.dir.clean_shutdown_epoch(), None);
}

#[test]
fn any_fsync_that_fails_while_closing_leaves_no_clean_marker() {
    for failing in 0.. {
        let (mut node, syncs) = (Node::new(LogConfig::default()), AtomicUsize::new(0));
        node.fill(1);
        node.disk.before_each_step(move |step, _| match step {
            Step::Sync if syncs.fetch_add(1, SeqCst) == failing => Err(io::Error::other("EIO")),
            _ => Ok(()),
        });
        if node.dir.close(BROKER_EPOCH).is_ok() {
            assert!(failing >= 5, "there were only {failing} syncs");
            break;
        }
        node.kill_and_restart();
        assert_eq!(node.dir.clean_shutdown_epoch(), None);
    }
}

#[test]
fn a_short_write_is_undone_and_its_batch_can_be_sent_again() {
    for free_bytes in [0, 1, 60, 61, 70] {
        let node = Node::new(LogConfig::default());
        node.append(&Batch::numbered(0, 2).by(1, 0, 0));
        let batch = Batch::numbered(2, 2).by(1, 0, 2);
        node.faulty.set_faults(with_free_bytes(free_bytes));
        let error = node.refusal(&batch.encode());
        assert_eq!(error.code(), code::STORAGE_ERROR);
        assert!(error.to_string().contains("No space left"), "{error}");
        node.faulty.set_faults(Faults::default());
        node.append(&batch);
        assert_numbered(&node.batches(), 4);
    }
}

#[test]
fn a_broker_restarts_and_serves_on_a_full_disk() {
    for free_bytes in (300..1500).step_by(50) {
        let mut node = Node::new(small_segments());
        node.faulty.set_faults(with_free_bytes(free_bytes));
        let mut acked = 0;
        while let Ok(info) = node.log.append(&Batch::numbered(acked, 2).encode(), PRODUCE) {
            acked = info.last_offset + 1;
            let _may_find_no_room = node.log.maintain();
        }
        for restart in [Node::kill_and_restart, Node::restart] {
            restart(&mut node);
            assert_numbered(&node.batches(), acked);
        }
        node.faulty.set_faults(Faults::default());
        node.fill(10);
        node.restart();
        assert_numbered(&node.batches(), acked + 20);
    }
}

#[test]
fn spare_space_is_taken_before_the_first_append_and_released_at_start() {
    let mut node = Node::new(LogConfig::default());
    for _ in 0..2 {
        assert_eq!(node.files_ending("klamm.reserve").len(), 0);
        let mut steps = node.disk.steps_of(|| node.fill(2));
        steps.retain(|step| matches!(step, Step::Allocate | Step::Write));
        assert_eq!(steps, [Step::Allocate, Step::Write, Step::Write]);
        node.kill_and_restart();
    }
}

#[test]
fn a_short_write_that_cannot_be_undone_stops_the_log_until_it_is_recovered() {
    let mut node = Node::new(LogConfig::default());
    node.fill(1);
    node.faulty.set_faults(with_free_bytes(30));
    node.disk.before_each_step(|step, _| match step {
        Step::Truncate => Err(io::Error::other("EIO")),
        _ => Ok(()),
    });
    let batch = Batch::numbered(2, 2).encode();
    node.log.append(&batch, PRODUCE).unwrap_err();
    node.faulty.set_faults(Faults::default());
    node.disk.before_each_step(|_, _| Ok(()));
    assert_eq!(node.refusal(&batch).code(), code::STORAGE_ERROR);
    node.kill_and_restart();
    node.fill(1);
    assert_numbered(&node.batches(), 4);
}

#[test]
fn running_out_of_descriptors_fails_one_call_and_nothing_after_it() {
    for failing in 0..50 {
        let (mut node, opens) = (Node::new(small_segments()), AtomicUsize::new(0));
        node.disk.before_each_step(move |step, _| match step {
            Step::Open if opens.fetch_add(1, SeqCst) == failing => Err(io::Error::other("EMFILE")),
            _ => Ok(()),
        });
        for offset in (0..80).step_by(2) {
            let batch = Batch::numbered(offset, 2).encode();
            node.log.append(&batch, PRODUCE).or_else(|_| node.log.append(&batch, PRODUCE)).unwrap();
            node.log.sync().or_else(|_| node.log.sync()).unwrap();
            node.log.maintain().or_else(|_| node.log.maintain()).unwrap();
        }
        node = Node::start(&node.disk.after_power_cut(Loss::Everything), node.config).unwrap();
        assert_numbered(&node.batches(), 80);
    }
}

#[test]
fn a_slow_disk_delays_writes_syncs_and_blocking_reads() {
    let node = Node::new(LogConfig::default());
    let is_delayed = |faults, work: &dyn Fn()| {
        node.faulty.set_faults(faults);
        let started = Instant::now();
        work();
        started.elapsed() >= Duration::from_millis(20)
    };
    let none = Faults::default();
    assert!(is_delayed(Faults { write_delay_ms: 20, ..none }, &|| node.fill(1)));
    assert!(is_delayed(Faults { sync_delay_ms: 20, ..none }, &|| _ = node.log.sync().unwrap()));
    assert!(is_delayed(Faults { read_delay_ms: 20, ..none }, &|| _ = node.batches()));
}
