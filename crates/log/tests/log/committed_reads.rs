//! The last stable offset, and the aborted transactions that a read lists.

use crate::support::*;

/// Two records of a producer's transaction.
fn write(node: &Node, producer_id: i64, sequence: i32) {
    node.transact(&Batch::numbered(0, 2).by(producer_id, 0, sequence));
}

fn stable_at(node: &Node, high_watermark: i64) -> i64 {
    node.log.set_high_watermark(EPOCH, high_watermark);
    node.log.offsets().last_stable
}

fn listed(read: &ReadResult) -> Vec<(i64, i64)> {
    read.aborted.iter().map(|it| (it.producer_id, it.first_offset)).collect()
}

#[test]
fn the_last_stable_offset_passes_a_transaction_once_its_marker_is_committed() {
    let mut node = Node::new(LogConfig::default());
    node.fill(1);
    write(&node, 1, 0);
    write(&node, 2, 0);
    node.end(1, 0, true);
    node.end(2, 0, false);
    for restart in [|_: &mut Node| {}, Node::kill_and_restart, Node::kill_and_restart] {
        restart(&mut node);
        assert_eq!([2, 4, 6, 7, 8].map(|offset| stable_at(&node, offset)), [2, 2, 2, 4, 8]);
        assert_eq!(node.log.offsets().first_unstable, None);
    }
}

#[test]
fn with_very_many_uncommitted_markers_it_lags_but_never_runs_ahead() {
    let node = Node::new(LogConfig::default());
    for round in 0..10_000 {
        write(&node, 1, 2 * round);
        node.end(1, 0, true);
    }
    for first_offset in (0..30_000).step_by(3) {
        let last_stable = stable_at(&node, first_offset + 2);
        assert!((first_offset - 100..=first_offset).contains(&last_stable));
    }
    assert_eq!(stable_at(&node, 30_000), 30_000);
}

#[test]
fn an_abort_in_a_later_segment_is_listed_even_after_its_index_is_lost() {
    let mut node = Node::new(small_segments());
    for round in 0..4 {
        write(&node, 1, 2 * round);
        node.fill(4);
    }
    node.end(1, 0, false);
    node.fill(8);
    node.log.maintain().unwrap();
    for round in 0..4 {
        node.commit();
        for offset in 0..=40 {
            assert_eq!(listed(&node.log.read(committed_from(offset)).unwrap()), [(1, 0)]);
        }
        assert_eq!(listed(&node.log.read(committed_from(41)).unwrap()), []);
        assert_eq!(listed(&node.log.read(from_offset(0)).unwrap()), []);
        let [index] = &node.files_ending(".txnindex")[..] else { panic!("there is not one") };
        let fields = [1_i64, 0, 40, 41].map(i64::to_be_bytes);
        assert_eq!(node.disk.content(index), [&[0, 0], fields.as_flattened()].concat());

        node.restart();
        match round {
            0 => node.remove_indexes(),
            1 => node.disk.edit(index, |bytes| bytes[9] ^= 2),
            _ => {
                node.remove_indexes();
                node.restart_without_checkpoint();
            }
        }
    }
}

#[test]
fn a_rebuilt_index_does_not_hide_the_abort_of_a_transaction_that_began_before_its_scan() {
    let mut node = Node::new(ageless(LogConfig::default()));
    (1..=3).for_each(|producer_id| write(&node, producer_id, 0));
    node.end(2, 0, false);
    node.dir.close(BROKER_EPOCH).unwrap();
    node.remove_indexes();
    node.kill_and_restart();
    node.end(3, 0, false);
    node.end(1, 0, false);
    node.commit();
    assert_eq!(node.log.aborted_in(0..2).unwrap()[0].producer_id, 1);
}

#[test]
fn a_small_read_lists_few_of_a_segments_aborts_and_a_full_index_rolls_it() {
    let config = LogConfig { segment_index_bytes: 34 * 500, ..ageless(LogConfig::default()) };
    let node = Node::new(config);
    for round in 0..600 {
        write(&node, 1, 2 * round);
        node.end(1, 0, false);
    }
    node.commit();
    assert_eq!(node.base_offsets(), [0, 3 * 501]);
    let read = node.log.read(ReadOptions { max_bytes: 1, ..committed_from(300) }).unwrap();
    assert_eq!(listed(&read)[0], (1, 300));
    assert!(read.aborted.len() < 40);
}

#[test]
fn a_transaction_stays_open_when_its_first_records_are_deleted() {
    let mut node = Node::new(LogConfig { retention_ms: -1, ..small_segments() });
    write(&node, 1, 0);
    node.fill(12);
    write(&node, 1, 2);
    node.commit();
    assert_eq!(node.log.delete_records(EPOCH, 20).unwrap().last_stable, 20);
    node.log.enforce_retention().unwrap();
    node.kill_and_restart();
    assert_eq!((stable_at(&node, 28), node.open_from(1)), (20, Some(0)));
    node.restart_without_checkpoint();
    assert_eq!((stable_at(&node, 28), node.open_from(1)), (26, Some(26)));
    node.end(1, 0, false);
    assert_eq!(stable_at(&node, 29), 29);
    assert!(read_committed(&node.log, 20).iter().map(|it| it.base_offset).eq([20, 22, 24]));
}

#[test]
fn a_cut_marker_opens_its_transaction_again_however_long_ago_that_began() {
    for is_committed in [false, true] {
        let node = Node::new(LogConfig::default());
        write(&node, 1, 0);
        (0..30).for_each(|_| _ = node.append(&Batch::numbered(0, 1000)));
        node.end(1, 1, false);
        node.log.set_high_watermark(EPOCH, 30_002 + i64::from(is_committed));
        node.follow();
        assert_eq!(node.log.truncate(EPOCH, 30_002).unwrap().last_stable, 0);
        node.take_over();
        let next = Batch::numbered(0, 2).by(1, 0, 2).transactional();
        node.append(&next);
        node.end(1, 0, true);
        node.commit();
        assert_eq!(read_committed(&node.log, 0).len(), 32);
    }
}
