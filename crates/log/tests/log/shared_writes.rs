use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::*;

type Outcome = Result<(i64, i64), i16>;

fn outcome_of(result: Result<AppendInfo, LogError>) -> Outcome {
    result.map(|info| (info.base_offset, info.last_offset)).map_err(|error| error.code())
}

fn produced(batches: &[Vec<u8>]) -> Vec<Produced<'_>> {
    batches.iter().map(|records| Produced { records, options: PRODUCE }).collect()
}

fn in_sequence(count: i32) -> Vec<Vec<u8>> {
    (0..count).map(|sequence| Batch::numbered(0, 1).by(1, 0, sequence).encode()).collect()
}

#[test]
fn batches_that_come_together_take_one_write_and_one_sync() {
    let node = Node::new(durable(LogConfig::default()));
    node.fill(1);
    let batches = in_sequence(5);
    let mut results = Vec::new();
    let steps =
        node.disk.steps_of(|| results = node.log.try_append_all(&produced(&batches), false));
    assert_eq!(steps, [Step::Write]);
    let told = results.iter().flatten().map(|it| (it.base_offset, it.write_end, it.sync_due));
    assert!(told.eq((2..7).map(|offset| (offset, 7, true))));
}

#[test]
fn a_shared_write_that_fails_leaves_no_trace_of_the_batches_that_did_not_fit() {
    let node = Node::new(LogConfig::default());
    node.fill(1);
    let batches = in_sequence(3);
    let free_bytes = Some(2 * batches[0].len() as u64 - 1);
    node.faulty.set_faults(Faults { free_bytes, ..Faults::default() });
    let append = || node.log.append_all(&produced(&batches)).into_iter().map(outcome_of);
    let stored = append().filter(Result::is_ok).count() as i64;
    assert!(stored < 2);
    assert_eq!(node.log.offsets().log_end, 2 + stored);
    node.faulty.set_faults(Faults::default());
    assert!(append().eq([Ok((2, 2)), Ok((3, 3)), Ok((4, 4))]));
    assert_eq!(node.batches().len(), 4);
}

#[test]
fn a_thread_that_must_not_wait_decompresses_only_the_fast_codecs() {
    let node = Node::new(LogConfig::default());
    node.fill(1);
    let codecs = [Compression::Lz4, Compression::Snappy, Compression::Gzip, Compression::None];
    let batches = codecs.map(|codec| Batch::numbered(0, 2).in_codec(codec).encode());
    assert_eq!(node.log.try_append_all(&produced(&batches), false).len(), 0);
    let results = node.log.try_append_all(&produced(&batches), true);
    assert!(results.into_iter().map(outcome_of).eq([Ok((2, 3)), Ok((4, 5))]));
}

#[test]
fn batches_that_grow_when_rebuilt_are_not_all_held_at_once() {
    let node =
        Node::new(LogConfig { compression: Some(Compression::None), ..LogConfig::default() });
    node.fill(1);
    let batches = vec![Batch::of_value(vec![0; 600_000]).in_codec(Compression::Zstd).encode(); 6];
    let mut results = Vec::new();
    let steps = node.disk.steps_of(|| results = node.log.append_all(&produced(&batches)));
    assert!(results.into_iter().map(outcome_of).eq((2..8).map(|offset| Ok((offset, offset)))));
    assert_eq!(steps.iter().filter(|step| **step == Step::Write).count(), 3);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn appending_together_gives_what_appending_one_by_one_does(
        groups in vec((vec((-1..3i64, 0..12u8), 0..80), any::<bool>()), 1..5),
        has_small_segments: bool,
    ) {
        let config = if has_small_segments { small_segments() } else { LogConfig::default() };
        let (together, one_by_one) = (Node::new(config), Node::new(config));
        let mut next = [(0, 0); 3];
        for (group, tries_first) in groups {
            let make = |(producer_id, oddity)| {
                let mut batch = Batch::numbered(0, 2);
                if let Some((epoch, sequence)) = next.get_mut(producer_id as usize) {
                    match oddity {
                        0 => *sequence = (*sequence - 4).max(0),
                        1 => (*epoch, *sequence) = (*epoch + 1, 0),
                        _ => {}
                    }
                    batch = batch.by(producer_id, *epoch, *sequence);
                    *sequence += 2;
                }
                let mut bytes = if oddity == 2 { batch.in_codec(Compression::Lz4) } else { batch }.encode();
                *bytes.last_mut().unwrap() ^= u8::from(oddity == 3);
                bytes
            };
            let batches: Vec<_> = group.into_iter().map(make).collect();
            let all = produced(&batches);
            let mut results = if tries_first { together.log.try_append_all(&all, all.len().is_multiple_of(2)) } else { Vec::new() };
            results.extend(together.log.append_all(&all[results.len()..]));
            let expected = batches.iter().map(|batch| outcome_of(one_by_one.log.append(batch, PRODUCE)));
            prop_assert_eq!(results.into_iter().map(outcome_of).collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        }
        prop_assert_eq!(together.files_ending(".log"), one_by_one.files_ending(".log"));
        prop_assert_eq!(together.segment_bytes(), one_by_one.segment_bytes());
        prop_assert_eq!(together.log.producers(), one_by_one.log.producers());
    }
}
