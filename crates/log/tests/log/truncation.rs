use std::sync::atomic::AtomicBool;
use std::time::Duration;

use proptest::prelude::*;

use crate::support::*;

fn follower_with(offsets: i64, config: LogConfig) -> Node {
    let node = Node::follower(config);
    node.replicate(&Batch::run(0..offsets, EPOCH));
    node.commit();
    node
}

#[test]
fn a_truncation_ends_at_a_batch_boundary_and_takes_all_offsets_with_it() {
    let node = Node::follower(small_segments());
    node.replicate(&[Batch::run(0..10, 1), Batch::run(10..30, EPOCH)].concat());
    node.commit();
    assert!(node.disk.steps_of(|| node.log.truncate(EPOCH, 30).unwrap()).is_empty());
    for (offset, end, last_epoch) in
        [(99, 30, 3), (25, 24, 3), (12, 12, 3), (11, 10, 1), (1, 0, -1)]
    {
        assert_eq!(node.log.truncate(EPOCH, offset).unwrap().last_epoch, last_epoch);
        assert_eq!(node.bounds(), (0, end, end));
        node.assert_tidy();
    }
    assert_eq!(node.log.truncate(EPOCH, -1).unwrap_err().code(), code::OFFSET_OUT_OF_RANGE);
}

#[test]
fn a_truncation_that_reaches_below_the_log_start_empties_the_log() {
    for (offset, start) in [(4, 4), (15, 15), (0, 0)] {
        let mut node = follower_with(30, small_segments());
        node.log.delete_records(EPOCH, 15).unwrap();
        assert_eq!(node.log.truncate(EPOCH, offset).unwrap().last_epoch, -1);
        assert_eq!((node.bounds(), node.log.size_bytes()), ((start, start, start), 0));
        node.kill_and_restart();
        assert_eq!(node.bounds(), (start, start, start));
    }
}

#[test]
fn a_restarted_log_takes_a_first_batch_that_begins_below_its_start() {
    for restarts in [false, true] {
        let mut node = follower_with(10, small_segments());
        node.log.restart_at(EPOCH, 101).unwrap();
        if restarts {
            node.restart();
            node.follow();
        }
        node.replicate(&Batch::run(100..120, 2));
        assert_eq!(node.bounds(), (101, 101, 120));
        node.restart_without_checkpoint();
        assert_eq!(node.bounds(), (101, 101, 120));
        assert_eq!(node.segment_bytes(), Batch::run(100..120, 2));
        assert_eq!(node.batches().len(), 10);
        assert_eq!(node.resend(118), Ok(118));
    }
}

#[test]
fn a_restarted_log_can_lead_and_lets_an_unknown_producer_go_on() {
    let node = follower_with(10, small_segments());
    node.log.restart_at(EPOCH, 100).unwrap();
    node.take_over();
    assert_eq!(node.log.end_offset_for_epoch(1), Some((1, 100)));
    assert_eq!(node.resend(4), Ok(100));
}

#[test]
fn a_retry_is_known_after_a_truncation_and_a_cut_batch_is_written_again() {
    for end in (0..40).step_by(2) {
        let node = follower_with(40, small_segments());
        node.log.truncate(EPOCH, end).unwrap();
        node.take_over();
        assert_eq!(node.resend(end + 2), Err(code::OUT_OF_ORDER_SEQUENCE));
        for sequence in ((end - 10).max(0)..=end).step_by(2) {
            assert_eq!(node.resend(sequence), Ok(sequence));
        }
        assert_eq!(node.bounds().2, end + 2);
    }
}

#[test]
fn a_producer_that_was_long_silent_before_the_cut_goes_on_with_its_first_cut_batch() {
    let node = follower_with(4, LogConfig { index_interval_bytes: 0, ..LogConfig::default() });
    node.replicate(&Batch::numbered(4, 20_000).placed(4, EPOCH).encode());
    for sequence in (4..20).step_by(2) {
        node.replicate(&Batch::stored(sequence, EPOCH).placed(20_000 + sequence, EPOCH).encode());
    }
    node.log.truncate(EPOCH, 20_004).unwrap();
    node.take_over();
    assert_eq!(node.resend(6), Err(code::OUT_OF_ORDER_SEQUENCE));
    assert_eq!(node.resend(4), Ok(20_004));
}

#[test]
fn a_truncation_does_not_read_the_whole_segment() {
    let node = follower_with(100_000, LogConfig::default());
    let steps = node.disk.steps_of(|| node.log.truncate(EPOCH, 99_990).unwrap());
    let read = steps.iter().map(|step| if let Step::Read(bytes) = step { *bytes } else { 0 });
    assert!((read.sum::<usize>() as u64) < node.log.size_bytes() / 8);
    assert_eq!(steps.iter().filter(|step| **step == Step::Sync).count(), 1);
}

#[test]
fn a_queued_slice_fails_once_a_truncation_has_reached_it() {
    let node = follower_with(30, small_segments());
    node.take_over();
    let slices = [0, 12, 16, 24].map(|offset| {
        node.log.read(ReadOptions { max_bytes: 1, ..from_offset(offset) }).unwrap().slice.unwrap()
    });
    let readable = || slices.each_ref().map(|slice| slice.read_at(0, &mut [0; 8]).is_ok());
    node.follow();
    node.log.truncate(EPOCH, 16).unwrap();
    node.replicate(&Batch::run(16..30, EPOCH));
    assert_eq!(readable(), [true, true, false, false]);
    node.log.truncate(EPOCH, 12).unwrap();
    assert_eq!(readable(), [true, false, false, false]);
    node.log.restart_at(EPOCH, 50).unwrap();
    assert_eq!(readable(), [false; 4]);
}

#[test]
fn a_read_that_a_truncation_overtakes_finds_no_damage() {
    let mut node = follower_with(10, LogConfig::default());
    node.restart();
    std::thread::scope(|scope| {
        let gate = Gate::at(&node.disk, Step::PageIn);
        let read = scope.spawn(|| node.log.read(from_offset(4)));
        gate.wait_for_arrival();
        node.follow();
        node.log.truncate(EPOCH, 2).unwrap();
        drop(gate);
        assert_eq!(read.join().unwrap().unwrap_err().code(), code::NOT_LEADER_OR_FOLLOWER);
    });
    assert!(!node.log.is_damaged());
}

/// Returns whether the truncation came in time to end the pass, which nothing shows beforehand.
fn truncate_during_a_pass(head_start: Duration) -> bool {
    let node = Node::new(compacted());
    (0..30).for_each(|round| node.write(&format!("k{}={round}", round % 20)));
    node.roll_with("z=1");
    node.follow();
    std::thread::scope(|scope| {
        let gate = Gate::at(&node.disk, Step::Write);
        let pass = scope.spawn(|| node.log.compact(ROOMY, &AtomicBool::new(false)));
        gate.wait_for_arrival();
        let truncation = scope.spawn(|| node.log.truncate(EPOCH, 25));
        std::thread::sleep(head_start);
        drop(gate);
        pass.join().unwrap().unwrap();
        truncation.join().unwrap().unwrap();
    });
    let cleaned_offset = node.log.cleaned_offset();
    node.assert_tidy();
    node.take_over();
    node.write("k15=new");
    node.roll_with("z=2");
    node.compact();
    let values = node.entries().into_iter().filter(|entry| entry.1 == "k15");
    assert_eq!(values.map(|entry| entry.0).collect::<Vec<_>>(), [25]);
    cleaned_offset == 0
}

#[test]
fn a_truncation_ends_a_compaction_pass_and_what_follows_is_cleaned_anew() {
    assert!((0..14).any(|power| truncate_during_a_pass(Duration::from_millis(1 << power))));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_truncated_log_is_as_if_it_had_never_had_more(
        batches in prop::collection::vec((-1..50i64, 0..3i64, any::<bool>(), 0..20), 1..40),
        kept in any::<prop::sample::Index>(),
        segment_bytes in 300..3000u64,
        restarts in any::<bool>(),
    ) {
        let (mut offset, mut producers) = (0, [(0, 0); 3]);
        let batches: Vec<_> = batches.into_iter().map(|(time_ms, id, is_pair, oddity)| {
            let (epoch, sequence) = &mut producers[id as usize];
            match oddity {
                0 => offset += 3,
                1 => (*epoch, *sequence) = (*epoch + 1, 0),
                _ => {}
            }
            let batch = Batch::stamped(&vec![time_ms; 1 + usize::from(is_pair)]);
            let batch = batch.by(id, *epoch, *sequence).placed(offset, (offset / 20).min(3) as i32);
            (offset, *sequence) = (batch.next_offset(), *sequence + batch.count);
            batch
        }).collect();
        let kept = kept.index(batches.len());
        let config = LogConfig { segment_bytes, ..small_segments() };
        let [mut cut, short] = [&batches[..], &batches[..kept]].map(|batches| {
            let node = Node::follower(config);
            node.replicate(&batches.iter().flat_map(Batch::encode).collect::<Vec<_>>());
            node
        });
        if restarts {
            cut.restart();
            cut.follow();
        }
        cut.log.truncate(EPOCH, batches[kept].next_offset() - 1).unwrap();

        let answers = |node: &Node| {
            node.take_over();
            let found = (0..50).map(|ms| node.log.offset_for_timestamp(ms).unwrap());
            let epochs = [0, 1, 2, 3].map(|epoch| node.log.end_offset_for_epoch(epoch));
            (node.batches(), node.log.producers(), found.collect::<Vec<_>>(), epochs)
        };
        prop_assert_eq!(answers(&cut), answers(&short));
        cut.restart();
        short.dir.close(BROKER_EPOCH).unwrap();
        let short = Node::start(&short.disk, config).unwrap();
        for index in short.files_ending("index") {
            prop_assert_eq!(cut.disk.content(&index), short.disk.content(&index));
        }
        // Rebuilding an index checks the segment against its summary.
        cut.dir.close(BROKER_EPOCH).unwrap();
        cut.files_ending("index").iter().for_each(|index| cut.disk.remove(index).unwrap());
        cut.kill_and_restart();
        prop_assert_eq!(answers(&cut), answers(&short));
    }
}
