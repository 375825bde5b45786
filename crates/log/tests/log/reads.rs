use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::thread;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::*;

#[test]
fn a_one_byte_limit_still_reads_a_long_log_batch_by_batch() {
    let node = Node::new(small_segments());
    node.fill(100);
    let options = ReadOptions { max_bytes: 1, ..from_offset(0) };
    assert_numbered(&read_all_with(&node.log, options).unwrap(), 200);
    let obeying = ReadOptions { min_one_batch: false, ..options };
    assert!(node.log.read(obeying).unwrap().slice.is_none());
}

#[test]
fn the_log_end_is_empty_and_beyond_it_is_out_of_range() {
    let node = Node::new(LogConfig::default());
    for end in [0, 2] {
        assert!(node.log.try_read(from_offset(end)).unwrap().unwrap().slice.is_none());
        for offset in [i64::MIN, -1, end + 1, i64::MAX] {
            let errors = [
                node.log.read(from_offset(offset)),
                node.log.try_read(from_offset(offset)).unwrap(),
            ];
            assert_eq!(errors.map(|read| read.unwrap_err().code()), [code::OFFSET_OUT_OF_RANGE; 2]);
        }
        node.fill(1);
    }
}

#[test]
fn only_the_recent_tail_is_served_inline_and_without_any_io() {
    let mut node = Node::new(LogConfig::default());
    node.fill(1000);
    let is_inline = |node: &Node, offset| {
        let mut served = false;
        assert_eq!(
            node.disk.steps_of(|| served = node.log.try_read(from_offset(offset)).is_some()),
            []
        );
        served
    };
    assert_eq!([0, 1900, 1999].map(|offset| is_inline(&node, offset)), [false, true, true]);
    node.clock.advance(60_000);
    assert!(!is_inline(&node, 1999));
    node.fill(1);
    assert!(is_inline(&node, 2000));
    node.kill_and_restart();
    assert!(!is_inline(&node, 2000));
}

#[test]
fn a_stalled_cold_read_holds_up_nothing_else() {
    let node = Node::new(small_segments());
    node.fill(20);
    thread::scope(|scope| {
        let gate = Gate::at(&node.disk, Step::PageIn);
        scope.spawn(|| node.log.read(from_offset(0)).unwrap());
        gate.wait_for_arrival();
        node.fill(20);
        assert!(node.log.try_read(from_offset(79)).unwrap().unwrap().slice.is_some());
        assert_numbered(&node.batches(), 80);
    });
}

#[test]
fn a_slice_outlives_its_file_and_its_log() {
    let root = tempfile::tempdir().unwrap();
    let dir = open_dir(Arc::new(OsFileSystem::DURABLE), root.path()).unwrap();
    let log = lead(&dir, LogConfig::default()).unwrap();
    let sent = Batch::of_value(vec![7; 300_000]).encode();
    log.append(&sent, PRODUCE).unwrap();
    log.append(&sent, PRODUCE).unwrap();
    let read = log.read(from_offset(1)).unwrap();
    dir.close(BROKER_EPOCH).unwrap();
    drop((log, dir, root));

    assert!(bytes_of(&read)[17..] == sent[17..]);
    let slice = read.slice.unwrap();
    let pinned = std::fs::File::from(slice.as_fd().unwrap().try_clone_to_owned().unwrap());
    let mut base_offset = [0; 8];
    pinned.read_exact_at(&mut base_offset, slice.position()).unwrap();
    assert_eq!(integer(&base_offset), 1);
    let past_the_end = slice.read_at(slice.len() - 1, &mut [0; 2]);
    assert_eq!(past_the_end.unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[test]
fn a_file_that_shrinks_under_a_reader_gives_errors_not_short_data() {
    let root = tempfile::tempdir().unwrap();
    let dir = open_dir(Arc::new(OsFileSystem::DURABLE), root.path()).unwrap();
    let log = lead(&dir, LogConfig::default()).unwrap();
    log.append(&Batch::of_value(vec![7; 300_000]).encode(), PRODUCE).unwrap();
    let slice = log.read(from_offset(0)).unwrap().slice.unwrap();
    let path = root.path().join("orders-0/00000000000000000000.log");
    std::fs::File::options().write(true).open(path).unwrap().set_len(100_000).unwrap();
    assert_eq!(slice.read_at(99_999, &mut [0; 2]).unwrap_err().kind(), ErrorKind::UnexpectedEof);
    assert_eq!(log.read(from_offset(0)).unwrap_err().code(), code::STORAGE_ERROR);
}

#[test]
fn a_segment_with_a_thinned_index_answers_exactly() {
    let config = LogConfig { segment_bytes: 1_500_000, index_interval_bytes: 0, ..<_>::default() };
    let node = Node::new(config);
    node.fill(18_000);
    assert!(node.disk.content(&segment_file(0).with_extension("index")).len() > 8 << 14);
    for offset in (0..36_000).step_by(331) {
        let read = node.log.read(ReadOptions { max_bytes: 1, ..from_offset(offset) }).unwrap();
        assert_eq!(Batch::decode_all(&bytes_of(&read))[0].base_offset, offset / 2 * 2);
        let found = node.log.offset_for_timestamp(BASE_TIME_MS + offset).unwrap();
        assert_eq!(found.unwrap().offset, offset);
    }
}

/// What a read must return, worked out from the segment files alone.
fn expected(node: &Node, options: ReadOptions, stop_offset: i64) -> Vec<u8> {
    let end_of = |batch: &Batch| batch.base_offset + i64::from(batch.count);
    for path in node.files_ending(".log") {
        let mut batches = Batch::decode_all(&node.disk.content(&path));
        batches.retain(|batch| end_of(batch) > options.offset && end_of(batch) <= stop_offset);
        let Some(first_size) = batches.first().map(|batch| batch.encode().len()) else { continue };
        let limit = match options.max_bytes as usize {
            limit if limit >= first_size => limit,
            _ if options.min_one_batch => first_size,
            _ => 0,
        };
        return batches.iter().flat_map(Batch::encode).take(limit).collect();
    }
    Vec::new()
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_read_returns_one_segment_from_the_offsets_batch_up_to_its_limits(
        counts in vec(1..6_i64, 1..25),
        restart_after in 0..40_usize,
        watermark: prop::sample::Index,
        reads in vec((any::<prop::sample::Index>(), 0..400_u32, any::<bool>(), 0..3_usize), 20),
    ) {
        let mut node = Node::new(small_segments());
        for (index, count) in counts.iter().enumerate() {
            node.append(&Batch::numbered(node.log.offsets().log_end, *count));
            if index == restart_after {
                node.restart();
            }
        }
        let end = node.log.offsets().log_end;
        let watermark = watermark.index(end as usize + 1) as i64;
        node.log.set_high_watermark(EPOCH, watermark);
        for (offset, max_bytes, min_one_batch, isolation) in reads {
            let (isolation, stop_offset) = [
                (Isolation::LogEnd, end),
                (Isolation::HighWatermark, watermark),
                (Isolation::LastStable, watermark),
            ][isolation];
            let from = from_offset(offset.index(end as usize + 1) as i64);
            let options = ReadOptions { max_bytes, min_one_batch, isolation, ..from };
            for read in node.log.try_read(options).into_iter().chain([node.log.read(options)]) {
                prop_assert_eq!(bytes_of(&read.unwrap()), expected(&node, options, stop_offset));
            }
        }
    }
}
