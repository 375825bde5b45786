//! The inline path, group commit, and who waits for whom.

use std::thread;

use crate::support::*;

#[test]
fn an_inline_append_is_one_write() {
    let node = Node::new(LogConfig::default());
    node.fill(1);
    let batch = Batch::numbered(2, 3).by(1, 0, 0).encode();
    let steps = node.disk.steps_of(|| {
        let info = node.log.try_append(&batch, PRODUCE).unwrap().unwrap();
        assert_eq!((info.base_offset, info.last_offset, info.log_append_time_ms), (2, 4, -1));
    });
    assert_eq!(steps, [Step::Write]);
    assert_numbered(&node.batches(), 5);
}

#[test]
fn an_inline_append_declines_whatever_needs_more() {
    let mut node = Node::new(small_segments());
    let declines = |node: &Node, batch: Batch| {
        let before = node.log.offsets();
        let attempt = || assert!(node.log.try_append(&batch.encode(), PRODUCE).is_none());
        assert_eq!((node.disk.steps_of(attempt), node.log.offsets()), (vec![], before));
    };
    declines(&node, Batch::numbered(0, 1));
    node.fill(1);
    declines(&node, Batch::numbered(2, 1).in_codec(Compression::Lz4));
    declines(&node, Batch::of_value(vec![0; 400]));
    node.log.set_config(LogConfig { compression: Some(Compression::Gzip), ..node.config });
    declines(&node, Batch::numbered(2, 1));
    node.restart();
    declines(&node, Batch::numbered(2, 1));
}

#[test]
fn calls_that_must_not_block_pass_a_stalled_write() {
    let node = Node::new(LogConfig::default());
    node.fill(1);
    thread::scope(|scope| {
        let gate = Gate::at(&node.disk, Step::Write);
        scope.spawn(|| node.fill(1));
        gate.wait_for_arrival();
        node.log.set_config(node.config);
        node.log.set_high_watermark(EPOCH, 4);
        assert_eq!(node.log.offsets().high_watermark, 2);
        assert!(node.log.try_append(&Batch::numbered(0, 1).encode(), PRODUCE).is_none());
        let read = node.log.try_read(from_offset(0)).unwrap().unwrap();
        assert_numbered(&Batch::decode_all(&bytes_of(&read)), 2);
        assert_eq!(node.log.epoch_of_offset(0), Some(EPOCH));
        assert_eq!(node.log.end_offset_for_epoch(EPOCH), Some((EPOCH, 2)));
    });
    assert_numbered(&node.batches(), 4);
}

#[test]
fn no_append_syncs_not_even_the_first_or_one_that_rolls() {
    let node = Node::new(durable(small_segments()));
    let append_many = || (0..30).for_each(|n| _ = node.append(&Batch::numbered(n, 1)));
    assert!(!node.disk.steps_of(append_many).contains(&Step::Sync));
    assert!(node.files_ending(".log").len() > 1);
}

#[test]
fn appends_go_on_during_a_sync_and_share_the_next() {
    let node = Node::new(durable(LogConfig::default()));
    node.fill(1);
    node.log.sync().unwrap();
    node.fill(1);
    let steps = node.disk.steps_of(|| {
        thread::scope(|scope| {
            let gate = Gate::at(&node.disk, Step::Sync);
            let first = scope.spawn(|| node.log.sync().unwrap());
            gate.wait_for_arrival();
            node.fill(8);
            for _ in 0..8 {
                scope.spawn(|| assert_eq!(node.log.sync().unwrap().synced, 20));
            }
            drop(gate);
            assert_eq!(first.join().unwrap().synced, 4, "it cannot vouch for later appends");
        });
    });
    assert_eq!(steps.iter().filter(|step| **step == Step::Sync).count(), 2);
}

#[test]
fn appends_go_on_during_maintenance() {
    let mut node = Node::new(small_segments());
    while !node.append(&Batch::numbered(node.log.offsets().log_end, 2)).maintenance_due {}
    let end = thread::scope(|scope| {
        let gate = Gate::at(&node.disk, Step::Sync);
        scope.spawn(|| node.log.maintain().unwrap());
        gate.wait_for_arrival();
        let start = node.log.offsets().log_end;
        (start..start + 30).for_each(|offset| _ = node.append(&Batch::numbered(offset, 1)));
        start + 30
    });
    node.kill_and_restart();
    assert_numbered(&node.batches(), end);
}

#[test]
fn a_sync_is_due_when_flush_messages_is_reached() {
    let node = Node::new(LogConfig { flush_messages: 5, ..LogConfig::default() });
    let is_due = || node.append(&Batch::numbered(0, 2)).sync_due;
    assert_eq!([is_due(), is_due(), is_due(), is_due()], [false, false, true, true]);
    node.log.sync().unwrap();
    assert!(!is_due());
}

#[test]
fn the_high_watermark_only_rises_and_stays_within_the_log() {
    let node = Node::new(LogConfig::default());
    let Offsets { log_end, high_watermark, last_epoch, .. } = node.log.offsets();
    assert_eq!((log_end, high_watermark, last_epoch), (0, 0, -1));
    node.fill(3);
    let after = |epoch, offset| {
        node.log.set_high_watermark(epoch, offset);
        let offsets = node.log.offsets();
        assert_eq!(offsets.last_stable, offsets.high_watermark);
        offsets.high_watermark
    };
    assert_eq!(after(EPOCH, 4), 4);
    assert_eq!(after(EPOCH, 2), 4);
    assert_eq!([after(EPOCH - 1, 6), after(EPOCH + 1, 6)], [4, 4]);
    assert_eq!(after(EPOCH, 100), 6);
}

#[test]
fn a_durable_logs_high_watermark_waits_for_the_sync() {
    let node = Node::new(durable(LogConfig::default()));
    node.fill(1);
    node.log.set_high_watermark(EPOCH, 2);
    assert_eq!(node.log.offsets().high_watermark, 0);
    node.log.sync().unwrap();
    node.log.set_high_watermark(EPOCH, 2);
    assert_eq!(node.log.offsets().high_watermark, 2);
}

#[test]
fn racing_writers_readers_and_maintenance_keep_every_record_on_real_files() {
    let root = tempfile::tempdir().unwrap();
    let open = || open_dir(std::sync::Arc::new(OsFileSystem::DURABLE), root.path()).unwrap();
    let config = LogConfig { segment_bytes: 4000, ..small_segments() };
    let dir = open();
    let log = lead(&dir, config).unwrap();
    let produce = |producer_id| {
        for sequence in 0..200 {
            let batch = Batch::numbered(sequence, 1).by(producer_id, 0, sequence as i32).encode();
            let inline = log.try_append(&batch, PRODUCE);
            let info = inline.unwrap_or_else(|| log.append(&batch, PRODUCE)).unwrap();
            if info.maintenance_due {
                log.maintain().unwrap();
            }
            let options = ReadOptions { max_bytes: 1, ..from_offset(info.base_offset) };
            for read in log.try_read(options).into_iter().chain([log.read(options)]) {
                assert_eq!(bytes_of(&read.unwrap())[17..], batch[17..]);
            }
        }
    };
    thread::scope(|scope| (0..4).for_each(|id| _ = scope.spawn(move || produce(id))));
    let written = read_all(&log).unwrap();
    assert_eq!(written.len(), 800);
    dir.abandon();
    let dir = open();
    assert!(read_all(&lead(&dir, config).unwrap()).unwrap() == written);
}
