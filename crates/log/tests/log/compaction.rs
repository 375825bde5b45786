//! What compaction keeps, and when it is due.

use std::sync::atomic::AtomicBool;

use crate::support::*;

const HOUR_MS: i64 = DAY_MS / 24;

#[test]
fn the_last_record_of_each_key_stays_at_its_offset_and_the_active_segment_is_left_alone() {
    let mut node = Node::new(compacted());
    ["a=1 b=1", "a=2", "c=1 a=3 b=2"].iter().for_each(|records| node.write(records));
    node.roll_with("c=2 c=3");
    let bytes_before = node.disk.content(&segment_file(0)).len() as u64;
    let done = node.compact();
    let bytes_after = node.disk.content(&segment_file(0)).len() as u64;
    assert_eq!(done, Compacted { offsets: node.log.offsets(), bytes_before, bytes_after });
    for restart in [Node::kill_and_restart, Node::restart, Node::restart_without_checkpoint] {
        assert_eq!(node.text(), "3:c=1 4:a=3 5:b=2 6:c=2 7:c=3");
        assert_eq!((node.log.offsets().log_start, node.log.offsets().log_end), (0, 8));
        assert_eq!(node.log.read_records(1, 0).unwrap().1, 6);
        restart(&mut node);
    }
    assert_eq!(node.entries().len(), 5);
}

#[test]
fn a_batch_is_rewritten_in_its_codec_with_all_else_that_its_records_had() {
    for codec in CODECS {
        let node = Node::new(compacted());
        let mut batch = Batch::keyed("a=1 b=1 c a=2 d=1").in_codec(codec).by(7, 1, 0);
        batch.records[1].headers = vec![(Some("h".into()), None)];
        node.append(&batch);
        node.write("d=2");
        node.roll_with("z=1");
        node.compact();
        let (records, max_timestamp_ms) = (batch.records[1..4].to_vec(), BASE_TIME_MS + 3);
        let (leader_epoch, flags) = (EPOCH, DELETE_HORIZON);
        let wanted = Batch { records, max_timestamp_ms, count: 3, leader_epoch, flags, ..batch };
        assert_eq!(node.batches()[0], wanted);
    }
}

#[test]
fn an_uncommitted_value_does_not_replace_a_committed_one() {
    let node = Node::new(LogConfig { segment_bytes: 80, ..compacted() });
    ["a=1", "a=2", "a=3", "a=4"].iter().for_each(|it| _ = node.append(&Batch::keyed(it)));
    assert_eq!(node.log.compaction_priority(), None);
    node.log.set_high_watermark(EPOCH, 2);
    node.compact();
    assert_eq!(node.text(), "1:a=2 2:a=3 3:a=4");
}

#[test]
fn a_tombstones_clock_starts_at_its_first_cleaning_and_outlives_the_checkpoint() {
    let mut node = Node::new(compacted());
    node.write("a=1 b=1");
    // A producer's claim to a horizon counts for nothing.
    node.append(&Batch { flags: DELETE_HORIZON, ..Batch::keyed("a c=1") });
    node.roll_with("z=1");
    node.clock.advance(10 * DAY_MS as u64);
    node.compact();
    node.clock.advance(23 * HOUR_MS as u64);
    assert_eq!(node.log.compaction_priority(), None);
    node.restart_without_checkpoint();
    node.commit();
    node.compact();
    assert_eq!(node.text(), "1:b=1 2:a 3:c=1 4:z=1");

    node.clock.advance(HOUR_MS as u64);
    assert_eq!(node.log.compaction_priority(), Some(0.0));
    node.compact();
    assert_eq!(node.text(), "1:b=1 3:c=1 4:z=1");
    assert_eq!(node.batches()[1].records[0].timestamp_ms, BASE_TIME_MS + 1);
    assert_eq!(node.log.compaction_priority(), None);
}

#[test]
fn a_pass_is_due_above_the_dirty_ratio() {
    let mut node = Node::new(compacted());
    node.write("a=1");
    assert_eq!(node.log.compaction_priority(), None);
    node.roll_with("b=1");
    assert_eq!(node.log.compaction_priority(), Some(1.0));
    assert!(!node.disk.steps_of(|| node.compact()).contains(&Step::Write));
    node.roll_with("c=1");
    node.restart();
    node.commit();
    assert_eq!(node.log.compaction_priority(), None);
    node.configure(LogConfig { min_cleanable_dirty_ratio: 0.4, ..node.config });
    assert_eq!(node.log.compaction_priority(), Some(0.5));
}

#[test]
fn a_log_that_is_not_compacted_is_left_alone_until_it_is() {
    let mut node = Node::new(small_segments());
    node.fill(1);
    node.write("a=1 a=2");
    node.roll_with("z=1");
    assert_eq!((node.log.compaction_priority(), node.compact().bytes_before), (None, 0));
    assert_eq!(node.entries().len(), 5);
    node.configure(compacted());
    node.compact();
    assert_eq!(node.text(), "3:a=2 4:z=1");
}

#[test]
fn records_are_compacted_no_sooner_than_the_least_lag_and_once_the_greatest_has_passed() {
    let lags = LogConfig {
        min_compaction_lag_ms: HOUR_MS,
        max_compaction_lag_ms: 2 * HOUR_MS,
        min_cleanable_dirty_ratio: 1.0,
        ..compacted()
    };
    let node = Node::new(lags);
    for records in ["a=1", "a=2"] {
        node.append(&Batch::keyed(records).at(node.clock.wall_ms()));
        node.commit();
        assert_eq!(node.log.compaction_priority(), None);
        node.clock.advance(HOUR_MS as u64 * 3 / 2);
    }
    node.append(&Batch::keyed("a=3").at(node.clock.wall_ms()));
    node.commit();
    for wanted in ["0:a=1 1:a=2 2:a=3", "2:a=3"] {
        assert!(node.log.compaction_priority().is_some());
        node.compact();
        assert_eq!((node.text().as_str(), node.base_offsets()), (wanted, vec![0, 3]));
        assert_eq!(node.log.compaction_priority(), None);
        node.clock.advance(HOUR_MS as u64);
    }
}

#[test]
fn small_segments_are_merged_up_to_the_segment_size() {
    let node = Node::new(compacted());
    (0..16).for_each(|key| node.roll_with(&format!("{key:x}=1")));
    let before = node.batches();
    node.compact();
    assert_eq!((node.batches(), node.base_offsets()), (before, vec![0, 7, 14, 15]));
    node.assert_tidy();
}

#[test]
fn a_map_too_small_for_the_dirty_keys_cleans_them_in_several_passes() {
    for map_bytes in [0, 100] {
        let node = Node::new(LogConfig { min_cleanable_dirty_ratio: 0.0, ..compacted() });
        (0..8).for_each(|n| node.write(&format!("a={n} b={n} c={n} d={n} e={n}")));
        node.roll_with("z=1");
        let mut passes = 0;
        while node.log.compaction_priority().is_some() {
            node.log.compact(CompactOptions { map_bytes }, &AtomicBool::new(false)).unwrap();
            passes += 1;
            assert!(passes <= 40);
        }
        assert!(passes > 10);
        assert_eq!(node.text(), "35:a=7 36:b=7 37:c=7 38:d=7 39:e=7 40:z=1");
    }
}

#[test]
fn keys_that_are_long_empty_or_alike_are_told_apart() {
    let node = Node::new(LogConfig { segment_bytes: 1 << 20, ..compacted() });
    let long = "k".repeat(100_000);
    let keys = (0..3000).map(|n| n.to_string()).chain([String::new(), long.clone(), long + "k"]);
    let records: Vec<_> = keys.map(|key| format!("{key}=1")).collect();
    for codec in [Compression::Lz4, Compression::Zstd] {
        node.append(&Batch::keyed(&records.join(" ")).in_codec(codec));
    }
    node.roll_with("z=1");
    let before = node.entries();
    node.compact();
    assert!(node.entries() == before[records.len()..]);
}

#[test]
fn a_live_producers_batches_can_be_resent_after_their_records_and_the_checkpoint_are_gone() {
    let mut node = Node::new(compacted());
    let batch = |sequence| Batch::keyed("a=1 b=1").in_codec(Compression::Gzip).by(7, 0, sequence);
    (0..7).for_each(|index| _ = node.append(&batch(2 * index)));
    node.write("a=2 b=2");
    node.roll_with("z=1");
    node.compact();
    node.restart_without_checkpoint();
    assert_eq!(node.text(), "14:a=2 15:b=2 16:z=1");
    for sequence in [12, 4] {
        assert_eq!(node.append(&batch(sequence)).base_offset, i64::from(sequence));
    }
    assert_eq!(node.refusal(&batch(16).encode()).code(), code::OUT_OF_ORDER_SEQUENCE);

    node.commit();
    node.clock.advance(DAY_MS as u64);
    node.compact();
    assert_eq!(node.batches().len(), 2);
}

#[test]
fn the_last_offset_keeps_a_batch_when_its_record_goes() {
    let node = Node::new(LogConfig { max_compaction_lag_ms: 1, ..compacted() });
    node.write("a=1 b=1");
    node.append(&Batch::keyed("b").at(BASE_TIME_MS + 9));
    node.commit();
    node.compact();
    node.clock.advance(DAY_MS as u64);
    node.compact();
    let committed = ReadOptions { isolation: Isolation::HighWatermark, ..from_offset(1) };
    let batches = Batch::decode_all(&bytes_of(&node.log.read(committed).unwrap()));
    assert_eq!(batches.iter().map(|it| (it.count, it.next_offset())).collect::<Vec<_>>(), [(0, 3)]);
    assert_eq!(node.log.read_records(1, u32::MAX).unwrap(), (Vec::new(), 3));
    assert_eq!(node.log.offset_for_timestamp(BASE_TIME_MS + 1).unwrap(), None);
    assert_eq!(node.log.offset_of_max_timestamp().unwrap().unwrap().offset, 0);
}

#[test]
fn a_consumer_that_advances_only_by_records_gets_past_batches_without_any() {
    let node = Node::new(compacted());
    node.write("first=1 a=1");
    (0..20).for_each(|producer_id| _ = node.append(&Batch::keyed("a=2").by(producer_id, 0, 0)));
    node.write("a=3");
    node.roll_with("z=1");
    node.compact();
    assert_eq!(node.batches().iter().filter(|batch| batch.count == 0).count(), 20);
    assert!(node.base_offsets().len() > 3);
    for max_bytes in [1, 200, 1 << 20] {
        let consumed = consume_by_records(&node.log, max_bytes).unwrap();
        assert_eq!(consumed.iter().map(|entry| entry.0).collect::<Vec<_>>(), [0, 22, 23]);
    }
}

#[test]
fn a_flipped_bit_in_a_segment_with_gaps_is_neither_served_nor_copied() {
    let node = Node::new(LogConfig { segment_bytes: 1000, ..compacted() });
    for key in ["a", "b", "c"] {
        node.write("x=1 x=1 x=1 x=1 x=1 x=1 x=1 x=1");
        node.write(&format!("{key}=1"));
    }
    node.write("x=2");
    node.roll_with("a=2");
    node.compact();
    node.roll_with("z=1");
    node.dir.close(BROKER_EPOCH).unwrap();
    for disk in each_bit_flipped(&node.disk, &segment_file(0)) {
        let reader = Node::start(&disk.after_kill(), node.config).unwrap();
        reader.commit();
        assert!(matches!(consume_by_records(&reader.log, 1), Err(LogError::Damaged { .. })));

        let cleaner = Node::start(&disk, node.config).unwrap();
        let before = disk.files();
        cleaner.commit();
        let outcome = cleaner.log.compact(ROOMY, &AtomicBool::new(false));
        assert!(matches!(outcome, Err(LogError::Damaged { .. })) && disk.files() == before);
    }
}
