//! Compaction beside everything else that can happen to a log.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::support::*;

const DIRTY: &str = "0:a=1 1:b=1 2:a=2 3:z=1";

/// Two segments that a pass merges, and the active one.
fn dirty() -> Node {
    let mut node = Node::new(compacted());
    ["a=1 b=1", "a=2", "z=1"].iter().for_each(|records| node.roll_with(records));
    node.restart();
    node.commit();
    node
}

/// Runs `meanwhile` while a pass waits at its first step of some kind.
fn during_pass(
    node: &Node,
    step: Step,
    meanwhile: impl FnOnce(&AtomicBool),
) -> Result<Compacted, LogError> {
    let stop = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let gate = Gate::at(&node.disk, step);
        let pass = scope.spawn(|| node.log.compact(ROOMY, &stop));
        gate.wait_for_arrival();
        meanwhile(&stop);
        drop(gate);
        pass.join().unwrap()
    })
}

#[test]
fn appends_and_reads_go_on_at_every_step_of_a_pass() {
    let node = dirty();
    node.log.set_config(LogConfig { segment_bytes: 1 << 20, ..node.config });
    let (log, cleaner) = (node.log.clone(), std::thread::current().id());
    node.disk.before_each_step(move |_, _| {
        if std::thread::current().id() == cleaner {
            let use_log = || {
                log.append(&Batch::keyed("z=1").encode(), PRODUCE).unwrap();
                last_values(&consume_by_records(&log, 1).unwrap())
            };
            let values = std::thread::scope(|scope| scope.spawn(use_log).join().unwrap());
            assert_eq!(values.into_values().collect::<Vec<_>>(), ["2", "1", "1"]);
        }
        Ok(())
    });
    node.compact();
    node.disk.before_each_step(|_, _| Ok(()));
    assert!(node.text().starts_with("1:b=1 2:a=2 3:z=1") && node.log.offsets().log_end > 20);
}

#[test]
fn a_stalled_reader_keeps_the_segment_as_it_was() {
    let node = dirty();
    let read = node.log.read(from_offset(0)).unwrap();
    let before = bytes_of(&read);
    node.compact();
    assert_eq!(bytes_of(&read), before);
    assert_ne!(node.disk.content(&segment_file(0)), before);
}

#[test]
fn a_read_that_a_swap_overtakes_is_answered_from_the_new_segment() {
    for (offset, step) in [(0, Step::Look), (0, Step::Open), (2, Step::Look), (2, Step::Open)] {
        let node = dirty();
        std::thread::scope(|scope| {
            let gate = Gate::at(&node.disk, step);
            let reader = scope.spawn(|| node.log.read(from_offset(offset)).unwrap());
            gate.wait_for_arrival();
            node.compact();
            drop(gate);
            let wanted = node.log.read(from_offset(offset)).unwrap();
            assert_eq!(bytes_of(&reader.join().unwrap()), bytes_of(&wanted));
        });
        node.assert_tidy();
    }
}

#[test]
fn a_pass_that_is_told_to_stop_leaves_the_log_as_it_was() {
    // It is mapping keys at its first open, and about to write at its first removal.
    for step in [Step::Open, Step::ChangeEntry] {
        let node = dirty();
        let done = during_pass(&node, step, |stop| stop.store(true, SeqCst)).unwrap();
        assert_eq!((done.bytes_after, node.text().as_str()), (done.bytes_before, DIRTY));
        assert!(node.log.compaction_priority().is_some());
        node.assert_tidy();
    }
}

#[test]
fn a_pass_gives_way_to_a_new_policy() {
    let node = dirty();
    during_pass(&node, Step::Write, |_| node.log.set_config(small_segments())).unwrap();
    assert_eq!(node.text(), DIRTY);
    node.assert_tidy();
}

#[test]
fn a_pass_does_not_bring_back_what_retention_deletes_meanwhile() {
    for step in [Step::Open, Step::ChangeEntry, Step::Write] {
        let mut node = dirty();
        let delete = |_: &_| {
            node.log.delete_records(EPOCH, 2).unwrap();
            node.log.enforce_retention().unwrap();
        };
        during_pass(&node, step, delete).unwrap();
        node.assert_tidy();
        node.kill_and_restart();
        assert_eq!((node.text().as_str(), node.base_offsets()), ("2:a=2 3:z=1", vec![2, 3]));
    }
}

#[test]
fn closing_abandoning_or_deleting_ends_a_pass_and_waits_for_it() {
    let ends: [fn(&LogDir); 3] = [
        |dir| dir.close(BROKER_EPOCH).unwrap(),
        LogDir::abandon,
        |dir| drop(dir.delete_log("orders", 0, TOPIC_ID).unwrap()),
    ];
    for end in ends {
        let node = dirty();
        std::thread::scope(|scope| {
            let mut ender = None;
            let outcome = during_pass(&node, Step::ChangeEntry, |_| {
                ender = Some(scope.spawn(|| (end(&node.dir), node.disk.files()).1));
                while node.log.compaction_priority().is_some() {
                    std::thread::yield_now();
                }
            });
            assert!(matches!(outcome, Err(LogError::Closed)));
            assert_eq!(ender.unwrap().join().unwrap(), node.disk.files());
        });
        assert_eq!(node.files_ending(".cleaned").len(), 0);
    }
}
