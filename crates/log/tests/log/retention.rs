use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::support::*;

fn kept_for_a_day() -> LogConfig {
    LogConfig { retention_ms: DAY_MS, ..small_segments() }
}

/// Segments that start at 0, 12, 24 and 36, with no limit in force.
fn filled() -> Node {
    let node = Node::new(LogConfig { retention_ms: -1, ..small_segments() });
    node.fill(20);
    node.commit();
    assert_eq!(node.base_offsets(), [0, 12, 24, 36]);
    node
}

/// The log start afterwards, having checked that the cheap test agrees with what is done.
#[track_caller]
fn enforce(node: &Node) -> i64 {
    let (was_due, before) = (node.log.is_retention_due(), node.base_offsets());
    let log_start = node.log.enforce_retention().unwrap().log_start;
    assert_eq!((was_due, node.log.is_retention_due()), (node.base_offsets() != before, false));
    node.assert_tidy();
    log_start
}

#[test]
fn segments_expire_by_their_newest_record_and_an_idle_logs_active_one_too() {
    let mut node = Node::new(kept_for_a_day());
    let now_ms = node.clock.wall_ms();
    for age_ms in [[2 * DAY_MS; 7], [2 * DAY_MS, DAY_MS / 2, 0, 0, 0, 0, 0]].concat() {
        node.append(&Batch::numbered(0, 1).at(now_ms - age_ms));
    }
    node.commit();
    assert_eq!((enforce(&node), node.base_offsets()), (7, vec![7]));
    assert_eq!(node.log.read(from_offset(6)).unwrap_err().code(), code::OFFSET_OUT_OF_RANGE);

    node.clock.advance(DAY_MS as u64 + 1);
    assert_eq!((enforce(&node), enforce(&node), node.log.size_bytes()), (14, 14, 0));
    node.kill_and_restart();
    assert_eq!(node.append(&Batch::numbered(0, 1)).base_offset, 14);
}

#[test]
fn records_without_timestamps_expire_by_when_they_were_written() {
    let mut node = Node::new(kept_for_a_day());
    node.append(&Batch::stamped(&[-1]));
    for log_start in [0, 1] {
        node.clock.advance(DAY_MS as u64 * 2 / 3);
        node.restart();
        node.commit();
        assert_eq!(enforce(&node), log_start);
    }
}

#[test]
fn a_segment_goes_only_if_the_rest_still_fill_the_size_limit() {
    let mut node = filled();
    let rest = (node.segment_bytes().len() - node.disk.content(&segment_file(0)).len()) as i64;
    for (retention_bytes, log_start) in [(rest + 1, 0), (rest, 12), (1, 36), (0, 40)] {
        node.configure(LogConfig { retention_bytes, ..node.config });
        assert_eq!(enforce(&node), log_start);
    }
}

#[test]
fn the_limits_apply_only_under_the_delete_policy() {
    let mut node = filled();
    node.configure(LogConfig { delete: false, retention_bytes: 0, ..kept_for_a_day() });
    assert_eq!(enforce(&node), 0);
    node.log.delete_records(EPOCH, 13).unwrap();
    assert_eq!((enforce(&node), node.base_offsets()), (13, vec![12, 24, 36]));
}

#[test]
fn retention_never_passes_the_high_watermark() {
    let node = Node::new(kept_for_a_day());
    node.fill(20);
    for (high_watermark, log_start) in [(11, 0), (23, 12), (39, 36), (40, 40)] {
        node.log.set_high_watermark(EPOCH, high_watermark);
        assert_eq!(enforce(&node), log_start);
    }
}

#[test]
fn producers_and_the_fence_on_old_leaders_outlive_their_records() {
    let mut node = Node::new(kept_for_a_day());
    node.append(&Batch::numbered(0, 2).by(7, 0, 0));
    node.commit();
    assert_eq!(enforce(&node), 2);
    node.dir.abandon();
    let dir = open_dir(Arc::new(node.disk.after_kill()), ROOT.as_ref()).unwrap();
    let log = dir.open_log("orders", 0, TOPIC_ID, node.config).unwrap();
    assert_eq!(log.become_leader(EPOCH - 1).unwrap_err().code(), code::FENCED_LEADER_EPOCH);

    node.kill_and_restart();
    assert_eq!(node.append(&Batch::numbered(0, 2).by(7, 0, 0)).base_offset, 0);
    let skipping = Batch::numbered(0, 1).by(7, 0, 3).encode();
    assert_eq!(node.refusal(&skipping).code(), code::OUT_OF_ORDER_SEQUENCE);
}

#[test]
fn a_stalled_reader_keeps_its_records_and_then_frees_the_file() {
    let mut node = filled();
    let read = node.log.read(from_offset(0)).unwrap();
    node.configure(kept_for_a_day());
    assert_eq!(enforce(&node), 40);
    assert_numbered(&Batch::decode_all(&bytes_of(&read)), 12);
    let handles = node.disk.handles();
    drop(read);
    assert_eq!(node.disk.handles(), handles - 1);
}

#[test]
fn a_read_that_retention_overtakes_is_out_of_range_and_harms_nothing() {
    let mut node = filled();
    node.restart();
    node.commit();
    node.configure(kept_for_a_day());
    std::thread::scope(|scope| {
        let gate = Gate::at(&node.disk, Step::Open);
        let reader = scope.spawn(|| node.log.read(from_offset(0)));
        gate.wait_for_arrival();
        assert_eq!(enforce(&node), 40);
        drop(gate);
        assert_eq!(reader.join().unwrap().unwrap_err().code(), code::OFFSET_OUT_OF_RANGE);
    });
    node.fill(1);
}

#[test]
fn retention_cures_a_disk_on_which_nothing_can_be_written() {
    let mut node = Node::new(LogConfig { retention_bytes: 600, ..filled().config });
    (0..20).for_each(|index| _ = node.append(&Batch::numbered(2 * index, 2)));
    node.commit();
    node.faulty.set_faults(Faults { free_bytes: Some(0), ..Faults::default() });
    assert_eq!(enforce(&node), 24);
    node.kill_and_restart();
    assert_eq!((node.log.offsets().log_start, node.entries().len()), (24, 16));
}

#[test]
fn retention_uses_the_reserve_where_even_an_empty_file_has_no_room() {
    let mut node = filled();
    node.configure(kept_for_a_day());
    let is_full = AtomicBool::new(true);
    node.disk.before_each_step(move |step, path| match step {
        Step::ChangeEntry if path.ends_with("klamm.reserve") => {
            is_full.store(false, SeqCst);
            Ok(())
        }
        Step::Open | Step::Write if is_full.load(SeqCst) => Err(io::ErrorKind::StorageFull.into()),
        _ => Ok(()),
    });
    assert_eq!(enforce(&node), 40);
    assert_eq!(node.files_ending("klamm.reserve").len(), 1);
}

#[test]
fn deleted_records_stay_deleted_without_the_checkpoint() {
    let mut node = filled();
    assert_eq!(node.log.delete_records(EPOCH, 15).unwrap().log_start, 15);
    assert_eq!(node.log.delete_records(EPOCH, 3).unwrap().log_start, 15);
    for restart in [Node::kill_and_restart, Node::restart_without_checkpoint] {
        restart(&mut node);
        let Offsets { log_start, high_watermark, .. } = node.log.offsets();
        assert_eq!((log_start, high_watermark, node.batches()[0].base_offset), (15, 15, 14));
        assert_eq!(node.log.read(from_offset(14)).unwrap_err().code(), code::OFFSET_OUT_OF_RANGE);
        assert_eq!(node.log.read_records(15, 0).unwrap().0.len(), 1);
    }
}

#[test]
fn records_are_deleted_only_by_the_leader_and_below_the_high_watermark() {
    let node = filled();
    node.fill(1);
    let code_of = |epoch, offset| node.log.delete_records(epoch, offset).unwrap_err().code();
    assert_eq!([code_of(EPOCH, 41), code_of(EPOCH, -2)], [code::OFFSET_OUT_OF_RANGE; 2]);
    assert_eq!(code_of(EPOCH - 1, 5), code::FENCED_LEADER_EPOCH);
    assert_eq!(node.log.offsets().log_start, 0);
}

#[test]
fn a_log_that_is_cut_below_its_start_goes_on_from_its_start() {
    let mut node = filled();
    node.log.delete_records(EPOCH, 17).unwrap();
    node.disk.edit(&segment_file(12), |bytes| bytes[70] ^= 1);
    node.restart_without_checkpoint();
    assert_eq!(node.append(&Batch::numbered(17, 1)).base_offset, 17);
    node.restart();
    assert_eq!((node.text().as_str(), node.base_offsets()), ("17:=17", vec![17]));
}

#[test]
fn a_search_by_time_finds_no_deleted_record() {
    let node = Node::new(LogConfig { retention_ms: -1, ..small_segments() });
    let timestamps_ms = [[90, 10], [80, 20], [30, 70], [1, 2], [3, 4], [5, 6], [60, 7], [8, 9]];
    timestamps_ms.iter().for_each(|pair| _ = node.append(&Batch::stamped(pair)));
    node.commit();
    let offset_of = |found: Option<TimestampedOffset>| found.map(|found| found.offset as usize);
    for log_start in 0..=16 {
        node.log.delete_records(EPOCH, log_start as i64).unwrap();
        let left = &timestamps_ms.as_flattened()[log_start..];
        let first_since = |since_ms| Some(log_start + left.iter().position(|ms| *ms >= since_ms)?);
        for since_ms in [0, 25, 65, 75, 85] {
            let found = node.log.offset_for_timestamp(since_ms).unwrap();
            assert_eq!(offset_of(found), first_since(since_ms));
        }
        let newest = left.iter().max().and_then(|max_ms| first_since(*max_ms));
        assert_eq!(offset_of(node.log.offset_of_max_timestamp().unwrap()), newest);
    }
}

#[test]
fn an_epoch_whose_records_are_deleted_ends_at_the_log_start() {
    let node = filled();
    node.log.become_leader(EPOCH + 2).unwrap();
    let later = AppendOptions { leader_epoch: EPOCH + 2, ..PRODUCE };
    node.log.append(&Batch::numbered(40, 5).encode(), later).unwrap();
    node.log.set_high_watermark(EPOCH + 2, 45);
    node.log.delete_records(EPOCH + 2, 5).unwrap();
    assert_eq!(node.log.end_offset_for_epoch(EPOCH - 1), Some((EPOCH - 1, 5)));
    assert_eq!(node.log.end_offset_for_epoch(EPOCH + 1), Some((EPOCH, 40)));
    node.log.delete_records(EPOCH + 2, 42).unwrap();
    assert_eq!(node.log.end_offset_for_epoch(EPOCH + 1), Some((EPOCH + 1, 42)));
    assert_eq!([41, 42].map(|offset| node.log.epoch_of_offset(offset)), [None, Some(EPOCH + 2)]);
}
