//! A follower's appends.

use std::io::ErrorKind;

use proptest::prelude::*;

use crate::support::*;

#[test]
fn a_follower_ends_with_its_leaders_files() {
    let (leader, follower) = (Node::new(small_segments()), Node::follower(small_segments()));
    for offset in (0..60).step_by(2) {
        leader
            .append(&Batch::stored(offset, -1).placed(0, -1).in_codec(CODECS[offset as usize % 5]));
    }
    let info = follower.replicate(&leader.segment_bytes());
    assert_eq!((info.base_offset, info.last_offset, info.offsets.last_epoch), (0, 59, EPOCH));
    assert_eq!(follower.log.producers(), leader.log.producers());
    let files = [leader, follower].map(|node| {
        node.dir.close(BROKER_EPOCH).unwrap();
        let paths = [".log", "index"].map(|suffix| node.files_ending(suffix)).concat();
        paths.into_iter().map(|path| (node.disk.content(&path), path)).collect::<Vec<_>>()
    });
    assert!(files[0].len() > 15);
    assert_eq!(files[0], files[1]);
}

#[test]
fn many_batches_take_one_write_and_need_no_other_thread() {
    let node = Node::follower(LogConfig::default());
    assert!(node.log.try_append_replicated(&Batch::run(0..2, EPOCH), EPOCH).is_none());
    node.replicate(&Batch::run(0..2, EPOCH));
    let zipped = Batch::stored(600, EPOCH).in_codec(Compression::Gzip).encode();
    let records = [Batch::run(2..600, EPOCH), zipped].concat();
    let append = || node.log.try_append_replicated(&records, EPOCH).unwrap().unwrap();
    assert_eq!(node.disk.steps_of(append), [Step::Write]);
    node.take_over();
    assert!(node.log.try_read(from_offset(598)).is_some());
    assert_numbered(&node.batches(), 602);
}

#[test]
fn a_follower_applies_no_limit_and_reads_no_record() {
    let limits = LogConfig { max_message_bytes: 100, segment_bytes: 100, ..compacted() };
    let node = Node::follower(limits);
    let large = Batch::of_value(vec![7; 5000]).at(i64::MAX).placed(0, EPOCH).encode();
    let opaque = Batch::stored(1, EPOCH).in_codec(Compression::Zstd).with_body(b"not zstd");
    let records = [large, opaque].concat();
    assert_eq!(node.replicate(&records).offsets.log_end, 3);
    assert_eq!(node.segment_bytes(), records);
}

#[test]
fn a_partial_last_batch_is_left_out() {
    let (records, first) = (Batch::run(0..4, EPOCH), Batch::run(0..2, EPOCH));
    for size in 0..records.len() {
        let node = Node::follower(LogConfig::default());
        let (end, stored) = if size < first.len() { (0, &[][..]) } else { (2, &first[..]) };
        assert_eq!(node.replicate(&records[..size]).last_offset, end - 1);
        assert_eq!(node.segment_bytes(), stored);
    }
}

#[test]
fn a_batch_from_a_later_epoch_is_not_taken() {
    let node = Node::follower(LogConfig::default());
    let records = [Batch::run(0..2, 1), Batch::run(2..4, EPOCH), Batch::run(4..8, EPOCH + 1)];
    assert_eq!(node.replicate(&records.concat()).offsets.log_end, 4);
    assert_eq!(node.log.end_offset_for_epoch(2), Some((1, 2)));
    assert_eq!(node.log.end_offset_for_epoch(EPOCH), Some((EPOCH, 4)));
}

#[test]
fn one_bad_batch_refuses_the_whole_response() {
    let node = Node::follower(LogConfig::default());
    node.replicate(&Batch::run(0..4, 2));
    let good = Batch::run(4..6, EPOCH);
    let mut flipped = Batch::run(6..8, EPOCH);
    *flipped.last_mut().unwrap() ^= 1;
    let placed = |offset| Batch::numbered(0, 2).placed(offset, EPOCH).encode();
    for (records, code) in [
        ([good.clone(), flipped].concat(), code::CORRUPT_MESSAGE),
        ([good.clone(), vec![0; 100]].concat(), code::CORRUPT_MESSAGE),
        (placed(i64::MAX), code::CORRUPT_MESSAGE),
        (placed(1 << 40), code::INVALID_RECORD),
        (placed(3), code::INVALID_RECORD),
        ([good.clone(), good.clone()].concat(), code::INVALID_RECORD),
        (Batch::run(4..6, 1), code::INVALID_RECORD),
        ([good.clone(), Batch::run(6..8, 2)].concat(), code::INVALID_RECORD),
    ] {
        assert_eq!(node.log.append_replicated(&records, EPOCH).unwrap_err().code(), code);
        assert_eq!(node.segment_bytes(), Batch::run(0..4, 2));
    }
}

#[test]
fn a_batch_of_a_newer_format_is_refused_with_the_cure() {
    let node = Node::follower(LogConfig::default());
    let mut records = Batch::run(0..2, EPOCH);
    records[16] += 1;
    let error = node.log.append_replicated(&records, EPOCH).unwrap_err().to_string();
    assert!(error.contains("format version 3") && error.contains("upgrade"), "{error}");
}

#[test]
fn each_role_fences_the_other_and_older_epochs() {
    let node = Node::new(LogConfig::default());
    node.fill(1);
    let as_follower = |epoch| {
        let records = Batch::run(2..4, EPOCH);
        [
            node.log.append_replicated(&records, epoch).unwrap_err(),
            node.log.try_append_replicated(&records, epoch).unwrap().unwrap_err(),
            node.log.truncate(epoch, 0).unwrap_err(),
            node.log.restart_at(epoch, 9).unwrap_err(),
        ]
        .map(|error| error.code())
    };
    assert_eq!(as_follower(EPOCH), [code::NOT_LEADER_OR_FOLLOWER; 4]);
    node.follow();
    assert_eq!(node.resend(0), Err(code::NOT_LEADER_OR_FOLLOWER));
    assert_eq!(node.log.read(from_offset(0)).unwrap_err().code(), code::NOT_LEADER_OR_FOLLOWER);
    node.log.become_follower(EPOCH + 1).unwrap();
    assert_eq!(as_follower(EPOCH), [code::FENCED_LEADER_EPOCH; 4]);
    assert_eq!(as_follower(EPOCH + 2), [code::UNKNOWN_LEADER_EPOCH; 4]);
    assert_eq!(node.resend(0), Err(code::FENCED_LEADER_EPOCH));
    assert_eq!(node.log.become_follower(EPOCH).unwrap_err().code(), code::FENCED_LEADER_EPOCH);
    node.commit();
    assert_eq!(node.bounds(), (0, 0, 2));
}

#[test]
fn a_durable_follower_asks_for_a_sync_before_its_high_watermark_moves() {
    let node = Node::follower(durable(small_segments()));
    assert!(node.replicate(&Batch::run(0..4, EPOCH)).sync_due);
    assert_eq!(node.log.set_high_watermark(EPOCH, 9), 0);
    node.log.sync().unwrap();
    assert_eq!(node.log.set_high_watermark(EPOCH, 9), 4);
    assert_eq!(node.log.delete_records(EPOCH, 3).unwrap().log_start, 3);
}

#[test]
fn a_follower_paces_its_write_back() {
    let node = Node::follower(LogConfig::default());
    let batch = Batch::of_value(vec![0; WRITE_BACK_STEP_BYTES as usize]).placed(0, EPOCH);
    assert!(node.replicate(&batch.encode()).maintenance_due);
    node.clock.advance(WRITE_BACK_DELAY_MS);
    let steps = node.disk.steps_of(|| node.log.maintain().unwrap());
    assert!(steps.contains(&Step::WriteBack(0..WRITE_BACK_STEP_BYTES)));
}

#[test]
fn a_new_leader_knows_the_last_five_batches_of_a_producer() {
    let node = Node::follower(small_segments());
    node.replicate(&Batch::run(0..20, 1));
    node.take_over();
    for sequence in (10..=20).step_by(2) {
        assert_eq!(node.resend(sequence), Ok(sequence));
    }
    assert_eq!(node.bounds(), (0, 0, 22));
}

#[test]
fn a_disk_error_after_a_roll_still_reports_what_was_stored() {
    let node = Node::follower(small_segments());
    node.disk.before_each_step(|step, path| match (step, path == segment_file(12)) {
        (Step::Write, true) => Err(ErrorKind::StorageFull.into()),
        _ => Ok(()),
    });
    assert_eq!(node.replicate(&Batch::run(0..20, EPOCH)).offsets.log_end, 12);
    let error = node.log.append_replicated(&Batch::run(12..20, EPOCH), EPOCH).unwrap_err();
    assert_eq!(error.code(), code::STORAGE_ERROR);
    node.disk.before_each_step(|_, _| Ok(()));
    node.replicate(&Batch::run(12..20, EPOCH));
    assert_eq!(node.segment_bytes(), Batch::run(0..20, EPOCH));
}

#[test]
fn a_compacted_log_is_copied_with_its_gaps_and_empty_batches() {
    let leader = Node::new(compacted());
    for round in 0..30 {
        leader.write(&format!("a={round} k{}=1", round / 7));
        leader.write("b=1");
    }
    leader.roll_with("a=last b=last");
    leader.roll_with("z=1");
    leader.compact();
    assert!(leader.batches().iter().any(|batch| batch.records.is_empty()));

    let mut follower = Node::follower(LogConfig { segment_bytes: 300, ..durable(compacted()) });
    let wrecks = wrecks_during(&follower.disk, 0, |acked| {
        for batch in leader.batches() {
            let read = ReadOptions { max_bytes: 1, ..from_offset(batch.base_offset) };
            follower
                .log
                .append_replicated(&bytes_of(&leader.log.read(read).unwrap()), EPOCH)
                .unwrap();
            acked.store(follower.log.sync().unwrap().synced, std::sync::atomic::Ordering::SeqCst);
        }
    });
    for (disk, acked) in crashes(wrecks) {
        let node = Node::start(&disk, follower.config).unwrap();
        assert!(node.bounds().2 >= acked);
        assert!(leader.batches().starts_with(&node.batches()));
    }
    follower.take_over();
    follower.commit();
    assert_eq!(consume_by_records(&follower.log, 1).unwrap(), leader.entries());
    follower.restart_without_checkpoint();
    assert_eq!(follower.segment_bytes(), leader.segment_bytes());
    // Compaction may have taken all the batches of a producer.
    follower.append(&Batch::keyed("y=1").by(5, 0, 40));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn whatever_a_follower_takes_it_can_recover(
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..3),
    ) {
        let mut records = Batch::run(0..6, 2);
        for (at, byte) in changes {
            *at.get_mut(&mut records) = byte;
        }
        let mut node = Node::follower(small_segments());
        let _may_be_refused = node.log.append_replicated(&records, EPOCH);
        let (stored, bounds) = (node.segment_bytes(), node.bounds());
        prop_assert!(records.starts_with(&stored));
        node.kill_and_restart();
        prop_assert_eq!((node.segment_bytes(), node.bounds()), (stored, bounds));
    }
}
