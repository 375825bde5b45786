//! Rolling, the index files, and maintenance.

use std::collections::BTreeSet;

use crate::support::*;

#[test]
fn a_segment_rolls_before_it_outgrows_its_size_and_is_named_for_its_first_offset() {
    let node = Node::new(small_segments());
    node.fill(30);
    let paths = node.files_ending(".log");
    assert_eq!(paths.len(), 5);
    for path in paths {
        let bytes = node.disk.content(&path);
        assert!(bytes.len() <= 500);
        assert_eq!(path, segment_file(Batch::decode_all(&bytes)[0].base_offset));
    }
}

#[test]
fn a_segment_ages_by_its_timestamps_or_else_by_the_clock() {
    let config = LogConfig { segment_ms: 60_000, ..LogConfig::default() };
    let node = Node::new(config);
    for timestamp_ms in [5, 60_005, 60_006] {
        node.append(&Batch::stamped(&[timestamp_ms]));
    }
    assert_eq!(node.files_ending(".log"), [0, 2].map(segment_file));

    let node = Node::new(config);
    for _ in 0..3 {
        node.append(&Batch::stamped(&[-1]));
        node.clock.advance(30_001);
    }
    assert_eq!(node.files_ending(".log"), [0, 2].map(segment_file));
}

#[test]
fn jitter_shortens_each_segment_by_its_own_amount() {
    let node = Node::new(LogConfig { segment_ms: 20, segment_jitter_ms: 10, ..<_>::default() });
    (0..1000).for_each(|timestamp_ms| _ = node.append(&Batch::stamped(&[timestamp_ms])));
    let (paths, mut lengths) = (node.files_ending(".log"), BTreeSet::new());
    for path in &paths[..paths.len() - 1] {
        lengths.insert(Batch::decode_all(&node.disk.content(path)).len());
    }
    assert!(lengths.len() > 1 && lengths.iter().all(|n| (12..=21).contains(n)), "{lengths:?}");
}

#[test]
fn a_full_index_rolls_the_segment() {
    let config = LogConfig { segment_index_bytes: 40, index_interval_bytes: 0, ..<_>::default() };
    let node = Node::new(config);
    node.fill(9);
    assert_eq!(node.files_ending(".log"), [0, 8, 16].map(segment_file));
}

#[test]
fn a_segment_rolls_before_a_relative_offset_overflows() {
    let node = Node::new(LogConfig { segment_ms: i64::MAX, ..LogConfig::default() });
    node.fill(1);
    node.dir.abandon();
    // Compaction leaves such batches: few records over a wide range of offsets.
    let sparse =
        Batch { leader_epoch: EPOCH, last_offset_delta: i32::MAX - 2, ..Batch::numbered(0, 1) };
    node.disk.edit(&segment_file(0), |bytes| *bytes = sparse.encode());
    let node = Node::start(&node.disk, node.config).unwrap();
    node.fill(1);
    assert_eq!(node.files_ending(".log").len(), 1);
    node.fill(1);
    assert_eq!(node.files_ending(".log"), [0, 1 << 31].map(segment_file));
}

#[test]
fn a_log_without_a_checkpoint_starts_at_its_mark() {
    let mut node = Node::new(small_segments());
    node.fill(10);
    node.dir.close(BROKER_EPOCH).unwrap();
    node.disk.remove(&segment_file(0)).unwrap();
    node.disk.remove(&file("klamm.checkpoint")).unwrap();
    node.disk.edit(&file("log-start.12"), |_| ());
    node.kill_and_restart();
    node.restart();
    let (log_start, log_end) = (12, 20);
    let at_start = Offsets {
        first_unstable: None,
        log_start,
        log_end,
        high_watermark: 12,
        last_stable: 12,
        synced: 20,
        last_epoch: EPOCH,
    };
    assert_eq!(node.log.offsets(), at_start);
    assert_eq!(node.log.read(from_offset(11)).unwrap_err().code(), code::OFFSET_OUT_OF_RANGE);
    assert_eq!(node.batches().len(), 4);
    assert_eq!(node.append(&Batch::numbered(0, 1).by(1, 0, 50)).base_offset, 20);
}

#[test]
fn the_index_files_have_kafkas_entries() {
    let node = Node::new(LogConfig { index_interval_bytes: 0, ..LogConfig::default() });
    for timestamps_ms in [[10, 20], [40, 30], [5, 6], [50, 50]] {
        node.append(&Batch::stamped(&timestamps_ms));
    }
    node.dir.close(BROKER_EPOCH).unwrap();
    let entries = |extension, key_bytes| -> Vec<_> {
        let bytes = node.disk.content(&segment_file(0).with_extension(extension));
        let entries = bytes.chunks(key_bytes + 4).map(|entry| entry.split_at(key_bytes));
        entries.map(|(key, value)| (integer(key), integer(value))).collect()
    };
    assert_eq!(entries("index", 4), [(3, 75), (5, 150), (7, 225)]);
    assert_eq!(entries("timeindex", 8), [(40, 3), (50, 7)]);
}

#[test]
fn maintenance_is_asked_for_once_until_it_runs() {
    let node = Node::new(small_segments());
    let requests =
        || (0..30).filter(|_| node.append(&Batch::numbered(0, 2)).maintenance_due).count();
    assert_eq!(requests(), 1);
    node.log.maintain().unwrap();
    assert_eq!(node.log.offsets().synced, 60);
    assert_eq!(node.disk.steps_of(|| node.log.maintain().unwrap()), []);
    assert_eq!(requests(), 1);
}

#[test]
fn write_back_follows_the_appends_step_by_step_after_a_delay() {
    let (node, step) = (Node::new(LogConfig::default()), WRITE_BACK_STEP_BYTES);
    let batch = Batch::of_value(vec![0; 100_000]).encode();
    let mut steps = node.disk.steps_of(|| {
        for _ in 0..=3 * step / batch.len() as u64 {
            if node.log.append(&batch, PRODUCE).unwrap().maintenance_due {
                node.log.maintain().unwrap();
                node.clock.advance(WRITE_BACK_DELAY_MS);
            }
        }
    });
    steps.retain(|step| matches!(step, Step::WriteBack(_) | Step::Sync));
    assert_eq!(steps, [Step::WriteBack(0..step), Step::WriteBack(step..2 * step)]);
}
