use crate::support::*;

/// Three segments, stopped cleanly.
fn stopped_node() -> Node {
    let node = Node::new(small_segments());
    for offset in (0..32).step_by(2) {
        node.append(&Batch::numbered(offset, 2).by(1, 0, offset as i32));
    }
    node.dir.close(BROKER_EPOCH).unwrap();
    node
}

/// Every answer that depends on an index, the epochs or the producers.
fn answers(node: &Node) -> Result<String, LogError> {
    let log = &node.log;
    let mut answers = format!("{:?}", (log.offsets(), log.offset_of_max_timestamp()?));
    for offset in 0..32 {
        let read = bytes_of(&log.read(ReadOptions { max_bytes: 1, ..from_offset(offset) })?);
        let found = log.offset_for_timestamp(BASE_TIME_MS + offset)?;
        answers += &format!("{:?}", (read, found, log.epoch_of_offset(offset)));
    }
    let retry = log.append(&Batch::numbered(22, 2).by(1, 0, 22).encode(), PRODUCE)?;
    Ok(answers + &format!("{retry:?}"))
}

fn answers_of(disk: &SimulatedDisk) -> Result<String, LogError> {
    answers(&Node::start(disk, small_segments())?)
}

#[test]
fn deleting_the_caches_changes_no_answer() {
    let node = stopped_node();
    let intact = answers_of(&node.disk.after_kill()).unwrap();
    for suffixes in
        [&[".index"][..], &[".timeindex"], &["checkpoint"], &["index", "checkpoint", TOPIC_ID]]
    {
        let disk = node.disk.after_kill();
        for path in suffixes.iter().flat_map(|suffix| node.files_ending(suffix)) {
            disk.remove(&path).unwrap();
        }
        assert!(answers_of(&disk).unwrap() == intact, "{suffixes:?}");
        for path in node.files_ending("index") {
            assert_eq!(disk.content(&path), node.disk.content(&path), "{path:?} is rebuilt");
        }
    }
}

#[test]
fn a_flipped_bit_in_a_cache_changes_no_answer() {
    let node = stopped_node();
    let intact = answers_of(&node.disk.after_kill()).unwrap();
    for path in [node.files_ending("index"), node.files_ending("checkpoint")].concat() {
        for disk in each_bit_flipped(&node.disk, &path) {
            assert!(answers_of(&disk).unwrap() == intact, "{path:?}");
        }
    }
}

#[test]
fn a_flipped_bit_below_the_recovery_point_stops_the_partition_and_is_never_served() {
    let node = stopped_node();
    for path in node.files_ending(".log") {
        for disk in each_bit_flipped(&node.disk, &path) {
            let before = disk.content(&path);
            let damaged = Node::start(&disk, node.config).unwrap();
            let error = read_all(&damaged.log).unwrap_err();
            assert!(matches!(&error, LogError::Damaged { path: named, .. } if *named == path));
            assert_eq!(
                damaged.refusal(&Batch::numbered(32, 1).encode()).code(),
                code::STORAGE_ERROR
            );
            assert!(damaged.dir.close(BROKER_EPOCH).is_err());
            assert_eq!(disk.content(&path), before);
        }
    }
}

#[test]
fn a_bit_that_flips_while_the_broker_runs_is_found_after_ten_minutes() {
    for (at, has_restarted) in [(15, false), (70, false), (15, true), (70, true)] {
        let mut node = Node::new(small_segments());
        node.fill(8);
        if has_restarted {
            node.restart();
        }
        assert_numbered(&node.batches(), 16);
        node.disk.edit(&segment_file(0), |bytes| bytes[at] ^= 1);
        node.clock.advance(10 * 60 * 1000);
        assert!(read_all(&node.log).unwrap_err().is_damage(), "byte {at}");
        assert!(node.log.is_damaged());
    }
}

#[test]
fn a_flipped_bit_above_the_recovery_point_leaves_no_gap_and_destroys_no_bytes() {
    let node = Node::new(small_segments());
    (0..8).for_each(|index| _ = node.append(&Batch::numbered(2 * index, 2)));
    let (written_bytes, mut cuts) = (node.segment_bytes().len(), 0);
    for disk in each_bit_flipped(&node.disk, &segment_file(0)) {
        // An epoch that a flip has raised fences the leader, or else makes the next batch bad.
        let Ok(recovered) = Node::start(&disk, node.config) else { continue };
        assert_numbered(&recovered.batches(), recovered.log.offsets().log_end);
        let kept: usize =
            recovered.files_ending(".cut").iter().map(|p| disk.content(p).len()).sum();
        assert_eq!(recovered.log.recovery().cut_bytes, kept as u64);
        assert_eq!(recovered.segment_bytes().len() + kept, written_bytes);
        cuts += usize::from(kept > 0);
    }
    assert!(cuts > 400);
}

#[test]
fn what_a_killed_recovery_has_cut_never_returns_behind_newer_records() {
    let mut node = Node::new(small_segments());
    node.fill(1);
    node.restart();
    let recovery_point = node.segment_bytes().len();
    (1..8).for_each(|index| _ = node.append(&Batch::numbered(2 * index, 2)));
    node.log.sync().unwrap();
    let (roll, torn) = (node.base_offsets()[1], node.disk.after_kill());
    torn.edit(&segment_file(0), |bytes| bytes[recovery_point + 30] ^= 1);
    let torn = torn.after_power_cut(Loss::Entries);
    for (disk, _) in wrecks_during(&torn, 0, |_| drop(Node::start(&torn, node.config))) {
        let next = Node::start(&disk, node.config).unwrap();
        next.append(&Batch::numbered(2, roll - 2));
        next.log.sync().unwrap();
        let last = Node::start(&disk.after_power_cut(Loss::Everything), node.config).unwrap();
        assert_numbered(&last.batches(), roll);
    }
}

#[test]
fn a_tail_torn_at_any_byte_is_cut_back_to_a_whole_batch() {
    let node = Node::new(LogConfig::default());
    node.fill(3);
    let batch_bytes = node.segment_bytes().len() / 3;
    for length in 0..3 * batch_bytes {
        let disk = node.disk.after_kill();
        disk.edit(&segment_file(0), |bytes| bytes.truncate(length));
        let mut recovered = Node::start(&disk, node.config).unwrap();
        recovered.fill(1);
        recovered.kill_and_restart();
        assert_numbered(&recovered.batches(), (length / batch_bytes + 1) as i64 * 2);
    }
}

#[test]
fn a_missing_or_shortened_synced_segment_stops_the_partition_until_the_operator_decides() {
    let node = stopped_node();
    let shorten = |disk: &SimulatedDisk| disk.edit(&segment_file(12), |bytes| bytes.truncate(100));
    let remove = |disk: &SimulatedDisk| disk.remove(&segment_file(12)).unwrap();
    for (harm, survivors) in [(shorten as fn(&SimulatedDisk), 14), (remove, 12)] {
        let disk = node.disk.after_kill();
        harm(&disk);
        let error = answers_of(&disk).unwrap_err();
        assert!(error.to_string().contains("00000000000000000012.log"), "{error}");

        disk.edit(&file("klamm.checkpoint"), |bytes| bytes[9] ^= 1);
        assert!(matches!(answers_of(&disk), Err(LogError::Damaged { .. })));

        disk.remove(&file("klamm.checkpoint")).unwrap();
        assert_numbered(&Node::start(&disk, node.config).unwrap().batches(), survivors);
    }
}

#[test]
fn a_missing_first_segment_is_not_taken_for_a_deleted_one() {
    let node = stopped_node();
    let second = node.base_offsets()[1];
    node.disk.remove(&segment_file(0)).unwrap();
    node.disk.remove(&file("klamm.checkpoint")).unwrap();
    let error = Node::start(&node.disk, node.config).err().unwrap();
    let cure = format!("log-start.{second}");
    assert!(error.is_damage() && error.to_string().contains(&cure), "{error}");
    node.disk.edit(&file(&cure), |_| ());
    assert_eq!(Node::start(&node.disk, node.config).unwrap().bounds(), (second, second, 32));
}

#[test]
fn a_power_cut_that_takes_the_first_segment_takes_the_later_ones() {
    let node = Node::new(small_segments());
    (0..8).for_each(|index| _ = node.append(&Batch::numbered(2 * index, 2)));
    let disk = node.disk.after_kill();
    disk.remove(&segment_file(0)).unwrap();
    let recovered = Node::start(&disk, node.config).unwrap();
    assert_eq!(recovered.bounds(), (0, 0, 0));
    assert!(recovered.log.recovery().cut_bytes > 0);
}

#[test]
fn a_read_error_is_never_taken_for_the_end_of_the_log() {
    let node = Node::new(LogConfig::default());
    node.fill(3);
    let killed = node.disk.after_kill();
    for disk in [&killed, &node.disk] {
        disk.before_each_step(|step, path| match step {
            Step::Read(_) if path == segment_file(0) => Err(std::io::Error::other("bad sector")),
            _ => Ok(()),
        });
    }
    for error in [answers_of(&killed).unwrap_err(), read_all(&node.log).unwrap_err()] {
        assert!(error.to_string().contains("bad sector"), "{error}");
    }
    assert!(node.log.is_damaged(), "its replica must leave the ISR");
    assert_eq!(killed.content(&segment_file(0)), node.segment_bytes());
}

#[test]
fn a_checkpoint_of_a_newer_version_is_refused() {
    let node = stopped_node();
    node.disk.edit(&file("klamm.checkpoint"), |bytes| {
        bytes[7] += 1;
        let crc = crc_fast::crc32_iscsi(&bytes[4..]);
        bytes[..4].copy_from_slice(&crc.to_be_bytes());
    });
    let error = answers_of(&node.disk).unwrap_err().to_string();
    assert!(error.contains("format version 3") && error.contains("Upgrade"), "{error}");
}

/// If this fails, the stored format has changed, and needs a new version.
#[test]
fn a_version_2_checkpoint_stays_readable() {
    let node = Node::new(LogConfig { index_interval_bytes: 0, ..LogConfig::default() });
    node.append(&Batch::stamped(&[10, 20]).by(7, 1, 0));
    node.append(&Batch::stamped(&[30]).by(7, 1, 2));
    node.dir.close(BROKER_EPOCH).unwrap();
    let version = [0, 0, 0, 2];
    let summary = [0, 6, 143, 1, 40, 60, 4, 0, 0];
    let index_stamp = [8, 213, 182, 227, 167, 2, 12, 128, 156, 231, 131, 1, 0, 0, 0];
    let segments = [&[1][..], &summary, &index_stamp, &[2]].concat();
    let epochs = [1, 6, 0];
    // The producer's last write is far in the future, so that it never expires.
    let producer = [14, 2, 128, 128, 128, 128, 128, 128, 128, 1, 1, 6];
    let (batches, last_marker) = ([2, 0, 0, 2, 40, 4, 4, 0, 60], [1, 2, 40, 10]);
    let producers = [&[1][..], &producer, &batches, &last_marker, &[1, 0, 0]].concat();
    let transactions = [1, 14, 2, 4, 18, 1, 4, 1, 0, 2, 0];
    let cleaning = [0, 1, 0, 5];
    let checked = [&version[..], &segments, &epochs, &producers, &transactions, &cleaning].concat();
    let stored = [&crc_fast::crc32_iscsi(&checked).to_be_bytes(), &checked[..]].concat();
    node.disk.edit(&file("klamm.checkpoint"), |bytes| *bytes = stored);
    let node = Node::start(&node.disk, node.config).unwrap();
    assert_eq!(*node.log.recovery(), Recovery::default());
    assert_eq!(node.batches().len(), 2);
    assert_eq!((node.log.producers()[0].coordinator_epoch, node.open_from(7)), (5, Some(2)));
    assert_eq!(node.log.oldest_transaction_ms(), Some(9));
    assert_eq!(node.log.offsets().first_unstable, Some(0));
    assert_eq!(node.log.offset_of_max_timestamp().unwrap().unwrap().offset, 2);
    assert_eq!(
        node.refusal(&Batch::stamped(&[1]).by(8, 0, 1).encode()).code(),
        code::OUT_OF_ORDER_SEQUENCE
    );
    assert_eq!(node.append(&Batch::stamped(&[30]).by(7, 1, 2)).base_offset, 2);
}
