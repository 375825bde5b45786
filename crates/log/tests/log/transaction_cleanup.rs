//! What compaction, retention and DeleteRecords make of transactions.

use std::sync::atomic::AtomicBool;

use crate::support::*;

const RETENTION_MS: u64 = 1000;

fn config() -> LogConfig {
    LogConfig { delete_retention_ms: RETENTION_MS as i64, ..compacted() }
}

/// A whole transaction of one batch, in an epoch of its own.
fn transact(node: &Node, (id, epoch): (i64, i16), records: &str, is_commit: bool) {
    node.transact(&Batch::keyed(records).by(id, epoch, 0));
    node.end(id, epoch, is_commit);
    node.commit();
}

/// Every batch: its records, `-` if it has none, or what its marker says.
fn shape(node: &Node) -> String {
    let show = |batch: &Batch| {
        let keys: String = batch.entries().map(|(_, key, _)| key).collect();
        let content = match batch.commits() {
            Some(true) => "commit",
            Some(false) => "abort",
            None if batch.records.is_empty() => "-",
            None => &keys,
        };
        format!("{}:{content}", batch.base_offset)
    };
    node.batches().iter().map(show).collect::<Vec<_>>().join(" ")
}

fn values(node: &Node) -> String {
    node.commit();
    let values = last_values(&node.committed_entries(node.log.offsets().log_start));
    values.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
}

fn compact_after(node: &Node, ms: u64) {
    node.clock.advance(ms);
    node.compact();
}

#[test]
fn an_open_transaction_replaces_nothing_until_its_marker_is_committed() {
    let node = Node::new(config());
    node.write("a=1");
    node.roll_with("b=1");
    node.transact(&Batch::keyed("a=2").by(1, 0, 0));
    node.roll_with("b=2");
    node.roll_with("z=1");
    node.end(1, 0, true);
    node.compact();
    assert_eq!(shape(&node), "0:a 1:b 2:a 3:b 4:z 5:commit");
    node.commit();
    node.compact();
    assert_eq!(shape(&node), "2:a 3:b 4:z 5:commit");
}

#[test]
fn aborted_records_go_and_replace_nothing_though_their_marker_is_in_the_active_segment() {
    let node = Node::new(config());
    node.write("a=1 b=1");
    node.transact(&Batch::keyed("a=2 b c=2").by(1, 0, 0));
    node.roll_with("z=1");
    node.end(1, 0, false);
    node.commit();
    node.compact();
    assert_eq!(shape(&node), "0:ab 2:- 5:z 6:abort");
}

#[test]
fn a_marker_ages_only_once_its_records_are_gone() {
    let node = Node::new(config());
    transact(&node, (1, 0), "a=1", true);
    transact(&node, (1, 1), "b=1", false);
    transact(&node, (1, 2), "c=1", true);
    node.roll_with("y=1");
    compact_after(&node, 0);
    assert_eq!(node.files_ending(".txnindex"), Vec::<std::path::PathBuf>::new());
    compact_after(&node, RETENTION_MS / 2);
    assert_eq!(shape(&node), "0:a 1:commit 3:abort 4:c 5:commit 6:y");
    node.clock.advance(RETENTION_MS);
    assert!(node.log.compaction_priority().is_some());
    node.compact();
    assert_eq!(shape(&node), "0:a 1:commit 4:c 5:commit 6:y");

    node.write("a=2");
    node.roll_with("z=1");
    compact_after(&node, RETENTION_MS);
    assert_eq!(shape(&node), "1:commit 4:c 5:commit 6:y 7:a 8:z");
    compact_after(&node, RETENTION_MS);
    assert_eq!(shape(&node), "4:c 5:commit 6:y 7:a 8:z");
    assert_eq!(node.log.compaction_priority(), None);
}

#[test]
fn a_live_producer_keeps_both_epochs_in_its_last_marker() {
    let mut node = Node::new(config());
    node.transact(&Batch::keyed("a=1").by(1, 0, 0));
    let end = EndTransaction { coordinator_epoch: 7, bumps_epoch: true, ..marker(1, 1, false) };
    node.log.append_marker(end, EPOCH).unwrap();
    node.write("b=1");
    node.roll_with("z=1");
    (0..3).for_each(|_| compact_after(&node, RETENTION_MS));
    assert_eq!(node.log.compaction_priority(), None);
    node.restart_without_caches();
    assert_eq!(shape(&node), "1:abort 2:b 3:z");
    let ProducerState { epoch, coordinator_epoch, .. } = node.log.producers()[0];
    assert_eq!((epoch, coordinator_epoch), (1, 7));

    node.commit();
    (0..2).for_each(|_| compact_after(&node, DAY_MS as u64));
    assert_eq!(shape(&node), "2:b 3:z");
}

#[test]
fn a_replica_that_was_away_past_the_horizon_still_learns_how_its_transactions_ended() {
    let (leader, follower) = (Node::new(config()), Node::follower(config()));
    leader.write("a=0");
    leader.transact(&Batch::keyed("a=aborted").by(1, 0, 0));
    leader.transact(&Batch::keyed("b=1").by(2, 0, 0));
    follower.catch_up_with(&leader);
    leader.end(1, 0, false);
    leader.end(2, 0, true);
    transact(&leader, (1, 1), "b=2", true);
    leader.roll_with("z=1");
    leader.log.set_tombstone_limit(follower.log.cleaned_offset());
    (0..3).for_each(|_| compact_after(&leader, DAY_MS as u64));
    assert_eq!(shape(&leader), "0:a 3:abort 4:commit 5:b 6:commit 7:z");

    follower.clock.advance(3 * DAY_MS as u64);
    follower.catch_up_with(&leader);
    follower.take_over();
    assert_eq!(values(&follower), "a=0 b=2 z=1");
    follower.roll_with("y=1");
    (0..2).for_each(|_| compact_after(&follower, 0));
    assert_eq!(shape(&follower), "0:a 2:- 3:abort 4:commit 5:b 6:commit 7:z 8:y");

    leader.log.set_tombstone_limit(follower.log.cleaned_offset());
    leader.compact();
    assert_eq!(shape(&leader), "0:a 5:b 6:commit 7:z");
}

#[test]
fn a_marker_stays_while_another_replica_could_hand_its_records_to_a_new_one() {
    let [ahead, behind] = [(); 2].map(|()| Node::new(config()));
    for node in [&ahead, &behind] {
        transact(node, (1, 0), "a=1", true);
        node.write("b=1");
        node.roll_with("a=2");
    }
    behind.compact();
    [&ahead, &behind].iter().for_each(|node| node.roll_with("z=1"));
    ahead.log.set_tombstone_limit(behind.log.cleaned_offset());
    (0..3).for_each(|_| compact_after(&ahead, DAY_MS as u64));
    assert_eq!(ahead.log.compaction_priority(), None);

    // Its leader changes between the transaction's record and its marker.
    let new = Node::follower(config());
    new.replicate(&behind.batches()[0].encode());
    new.catch_up_with(&ahead);
    new.take_over();
    assert_eq!(values(&new), "a=2 b=1 z=1");

    behind.compact();
    ahead.log.set_tombstone_limit(behind.log.cleaned_offset());
    assert!(ahead.log.compaction_priority().is_some());
    ahead.compact();
    assert_eq!(shape(&ahead), "2:b 3:a 4:z");
    assert_eq!(ahead.log.compaction_priority(), None);
}

/// Copies the first batch from one leader and the rest from the next, and then leads.
fn rebuilt_from(first: &Node, next: &Node) -> Node {
    let new = Node::follower(config());
    new.replicate(&first.batches()[0].encode());
    new.catch_up_with(next);
    new.take_over();
    new.commit();
    new
}

#[test]
fn a_tombstone_that_outlasts_its_marker_on_another_replica_leaves_no_transaction_open() {
    let [early, late] = [(); 2].map(|()| Node::new(config()));
    for node in [&early, &late] {
        transact(node, (1, 0), "a", true);
        node.write("b=1");
        node.roll_with("z=1");
        node.compact();
    }
    early.log.set_tombstone_limit(late.log.cleaned_offset());
    (0..3).for_each(|_| compact_after(&early, DAY_MS as u64));
    assert_eq!((shape(&early), shape(&late)), ("2:b 3:z".into(), "0:a 1:commit 2:b 3:z".into()));

    let mut new = rebuilt_from(&late, &early);
    assert_eq!(values(&new), "b=1 z=1");
    new.restart_without_caches();
    assert_eq!(values(&new), "b=1 z=1");
}

#[test]
fn a_marker_stays_while_a_replica_with_an_earlier_start_could_hand_out_its_records() {
    let [early, late] = [(); 2].map(|()| Node::new(config()));
    for node in [&early, &late] {
        transact(node, (1, 0), "a=1", true);
        transact(node, (1, 1), "a=aborted", false);
        node.write("b=1");
        node.roll_with("z=1");
        node.compact();
    }
    early.log.delete_records(EPOCH, 1).unwrap();
    early.log.set_tombstone_limit(late.log.cleaned_offset());
    (0..3).for_each(|_| compact_after(&early, DAY_MS as u64));
    assert_eq!(values(&rebuilt_from(&late, &early)), "a=1 b=1 z=1");
    assert_eq!(shape(&early), "1:commit 4:b 5:z");
    assert_eq!(early.log.compaction_priority(), None);
}

#[test]
fn expiry_inside_a_transaction_keeps_it_open_and_its_outcome_binding() {
    for is_commit in [false, true] {
        let mut node = Node::new(LogConfig { retention_ms: 1000, ..small_segments() });
        let write = |node: &Node, records, sequence| {
            let now_ms = node.clock.wall_ms();
            node.transact(&Batch::keyed(records).at(now_ms).by(1, 0, sequence));
            node.commit();
        };
        write(&node, "a=1", 0);
        node.clock.advance(1001);
        assert_eq!(node.log.enforce_retention().unwrap().log_start, 1);

        // No record of it is left, so only the checkpoint knows that it is open.
        node.restart();
        node.append(&Batch::keyed("z=1").at(node.clock.wall_ms()));
        node.commit();
        assert_eq!(node.log.offsets().last_stable, 1);
        write(&node, "b=1", 1);
        assert_eq!(node.log.enforce_retention().unwrap().log_start, 1);
        assert_eq!(values(&node), "");

        node.end(1, 0, is_commit);
        let expected = if is_commit { "b=1 z=1" } else { "z=1" };
        assert_eq!(values(&node), expected);
        node.restart_without_caches();
        assert_eq!(values(&node), expected);
    }
}

#[test]
fn a_crash_at_any_step_of_compaction_shows_no_aborted_record_and_leaves_none_open() {
    let node = Node::new(LogConfig { delete_retention_ms: 0, ..compacted() });
    node.write("a=0 b=0");
    node.transact(&Batch::keyed("a=aborted").by(1, 0, 0));
    for round in 1..4 {
        transact(&node, (2, round), &format!("b={round}"), round % 2 == 0);
        node.roll_with(&format!("c={round}"));
    }
    node.end(1, 0, false);
    node.transact(&Batch::keyed("c=aborted").by(1, 1, 0));
    node.roll_with("z=1");
    node.end(1, 1, false);
    node.commit();
    node.log.sync().unwrap();
    let wrecks = wrecks_during(&node.disk, 0, |_| (0..2).for_each(|_| _ = node.compact()));
    assert!(wrecks.len() > 30);
    for (disk, _) in crashes(wrecks) {
        let mut recovered = Node::start(&disk, node.config).unwrap();
        assert_eq!(values(&recovered), "a=0 b=2 c=3 z=1");
        recovered.restart_without_caches();
        assert_eq!(values(&recovered), "a=0 b=2 c=3 z=1");
        recovered.compact();
        assert_eq!(values(&recovered), "a=0 b=2 c=3 z=1");
    }
}

#[test]
fn a_marker_beyond_a_full_map_still_aborts_the_records_before_it() {
    let mut node = Node::new(config());
    node.write("a=1 b=1");
    transact(&node, (1, 0), "a=aborted", false);
    node.write("a=1");
    transact(&node, (1, 1), "a=aborted", false);
    node.roll_with("z=1");
    for _ in 0..3 {
        node.log.compact(CompactOptions { map_bytes: 1 }, &AtomicBool::new(false)).unwrap();
        assert_eq!(values(&node), "a=1 b=1 z=1");
        node.restart();
    }
}

#[test]
fn deleting_the_start_of_a_transaction_shows_none_of_the_rest() {
    for log_start in 0..24 {
        let mut node = Node::new(LogConfig { retention_ms: -1, ..small_segments() });
        for sequence in (0..24).step_by(2) {
            node.transact(&Batch::keyed("a=aborted b=aborted").by(1, 0, sequence));
        }
        node.write("z=1");
        node.log.delete_records(EPOCH, log_start).unwrap();
        node.log.enforce_retention().unwrap();
        assert_eq!(node.log.offsets().last_stable, log_start);
        assert_eq!(values(&node), "");
        node.end(1, 0, false);
        node.roll_with("y=1");
        assert_eq!(values(&node), "y=1 z=1");
        node.restart_without_indexes();
        assert_eq!(values(&node), "y=1 z=1");
        node.restart_without_caches();
        assert_eq!(values(&node), "y=1 z=1");
    }
}

#[test]
fn a_truncation_opens_no_transaction_of_a_segment_that_waits_for_deletion() {
    let node = Node::new(config());
    node.transact(&Batch::keyed("a=1").by(1, 0, 0));
    node.roll_with("b=1");
    node.end(1, 0, true);
    node.write("c=1");
    node.roll_with("z=1");
    node.log.delete_records(EPOCH, 1).unwrap();
    (0..2).for_each(|_| compact_after(&node, 2 * DAY_MS as u64));
    assert_eq!((shape(&node).as_str(), node.base_offsets()[0]), ("1:b 2:commit 3:c 4:z", 0));

    let cut_offset = node.append(&Batch::keyed("y=1").by(2, 0, 0)).base_offset;
    node.follow();
    node.log.truncate(EPOCH, cut_offset).unwrap();
    node.take_over();
    assert_eq!(values(&node), "b=1 c=1 z=1");
}
