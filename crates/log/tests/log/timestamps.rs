use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::*;

#[test]
fn a_false_largest_timestamp_is_repaired_in_every_codec() {
    let node = Node::new(LogConfig::default());
    for codec in CODECS {
        for max_timestamp_ms in [-1, 9999] {
            node.append(&Batch { max_timestamp_ms, codec, ..Batch::stamped(&[10, 30, 20]) });
        }
    }
    let stored: Vec<_> = node.batches().iter().map(|batch| batch.max_timestamp_ms).collect();
    assert_eq!(stored, [30; 10]);
}

#[test]
fn log_append_time_stamps_the_batch_by_the_brokers_clock() {
    let timestamp_type = TimestampType::LogAppendTime;
    let node = Node::new(LogConfig { timestamp_type, ..LogConfig::default() });
    for codec in CODECS {
        node.clock.advance(1000);
        let before_ms = node.clock.wall_ms();
        let info = node.append(&Batch::stamped(&[5, i64::MAX]).in_codec(codec));
        assert!((before_ms..=node.clock.wall_ms()).contains(&info.log_append_time_ms));
        let stored = node.batches().pop().unwrap();
        assert_eq!(
            (stored.flags, stored.max_timestamp_ms),
            (LOG_APPEND_TIME, info.log_append_time_ms)
        );
        let found = node.log.offset_for_timestamp(before_ms).unwrap().unwrap();
        assert_eq!((found.offset, found.timestamp_ms), (info.base_offset, info.log_append_time_ms));
    }
    let claiming = Batch { flags: LOG_APPEND_TIME, ..Batch::stamped(&[5]) };
    assert_eq!(node.refusal(&claiming.encode()).code(), code::INVALID_TIMESTAMP);
}

#[test]
fn records_too_far_from_the_brokers_time_are_named() {
    let node = Node::new(LogConfig { timestamp_before_max_ms: DAY_MS, ..LogConfig::default() });
    let now_ms = node.clock.wall_ms();
    let batch = Batch::stamped(&[now_ms, now_ms - 2 * DAY_MS, -1, now_ms + DAY_MS]);
    let error = node.refusal(&batch.encode());
    assert_eq!(error.code(), code::INVALID_TIMESTAMP);
    assert_eq!(error.record_errors().iter().map(|e| e.0).collect::<Vec<_>>(), [1, 3]);
}

#[test]
fn a_search_finds_nothing_in_an_empty_log_or_after_the_last_record() {
    let node = Node::new(LogConfig::default());
    assert_eq!(node.log.offset_for_timestamp(0).unwrap(), None);
    assert_eq!(node.log.offset_of_max_timestamp().unwrap(), None);
    node.append(&Batch::stamped(&[10, 20]));
    assert_eq!(node.log.offset_for_timestamp(21).unwrap(), None);
}

#[test]
fn a_search_gives_the_epoch_in_which_the_record_was_written() {
    let node = Node::new(LogConfig::default());
    node.append(&Batch::stamped(&[10]));
    node.log.become_leader(EPOCH + 1).unwrap();
    assert_eq!(node.log.offset_for_timestamp(0).unwrap().unwrap().leader_epoch, EPOCH);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_search_finds_the_first_record_at_or_after_a_time(
        batches in vec((vec(-1..30_i64, 1..5), prop::sample::select(&CODECS[..])), 1..25),
        drift_ms in 0..4_i64,
        restarts: bool,
    ) {
        let mut node = Node::new(LogConfig { segment_bytes: 900, ..small_segments() });
        let mut all = Vec::new();
        for ((mut timestamps_ms, codec), index) in batches.into_iter().zip(0..) {
            timestamps_ms.iter_mut().for_each(|ms| *ms += index * drift_ms);
            node.append(&Batch::stamped(&timestamps_ms).in_codec(codec));
            all.extend(timestamps_ms);
        }
        if restarts {
            node.restart();
        }
        let first_since = |since_ms| {
            let (offset, &timestamp_ms) = (0..).zip(&all).find(|(_, ms)| **ms >= since_ms)?;
            Some(TimestampedOffset { offset, timestamp_ms, leader_epoch: EPOCH })
        };
        let max_ms = *all.iter().max().unwrap();
        for since_ms in 0..max_ms + 2 {
            let found = node.log.offset_for_timestamp(since_ms).unwrap();
            prop_assert_eq!(found, first_since(since_ms));
        }
        prop_assert_eq!(node.log.offset_of_max_timestamp().unwrap(), first_since(max_ms));
    }
}
