//! Random histories of a compacted log, against a list of all that was written.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::*;

#[derive(Debug, Clone)]
enum Action {
    /// Keys, each with whether it is a tombstone; and a codec.
    Append(Vec<(u8, bool)>, Index),
    Clean(Cleaning),
    /// Crashes at one of the steps, in one of the ways.
    CrashDuring(Cleaning, Index),
    Wait,
    Restart {
        has_checkpoint: bool,
    },
}

#[derive(Debug, Clone, Copy)]
enum Cleaning {
    Compact {
        map_bytes: usize,
    },
    /// Up to this many records, and then their segments.
    Delete(i64),
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    let records = prop::collection::vec((0..12_u8, prop::bool::weighted(0.2)), 1..6);
    let cleaning = prop_oneof![
        3 => Just(Cleaning::Compact { map_bytes: 1 << 20 }),
        2 => (0..300_usize).prop_map(|map_bytes| Cleaning::Compact { map_bytes }),
        1 => (0..30_i64).prop_map(Cleaning::Delete),
    ];
    let action = prop_oneof![
        14 => (records, any::<Index>()).prop_map(|(records, codec)| Action::Append(records, codec)),
        3 => cleaning.clone().prop_map(Action::Clean),
        2 => (cleaning, any::<Index>()).prop_map(|(what, when)| Action::CrashDuring(what, when)),
        1 => Just(Action::Wait),
        1 => any::<bool>().prop_map(|has_checkpoint| Action::Restart { has_checkpoint }),
    ];
    prop::collection::vec(action, 20..120)
}

fn clean(log: &Log, cleaning: Cleaning) {
    match cleaning {
        Cleaning::Compact { map_bytes } => {
            log.compact(CompactOptions { map_bytes }, &AtomicBool::new(false)).unwrap();
        }
        Cleaning::Delete(count) => {
            let Offsets { log_start, high_watermark, .. } = log.offsets();
            log.delete_records(EPOCH, high_watermark.min(log_start + count)).unwrap();
            log.enforce_retention().unwrap();
        }
    }
}

/// Each value is its offset.
fn batch_of(records: &[(u8, bool)], base_offset: i64) -> Batch {
    let records = records.iter().zip(base_offset..).map(|(&(key, is_tombstone), offset)| {
        if is_tombstone { format!("k{key}") } else { format!("k{key}={offset}") }
    });
    Batch::keyed(&records.collect::<Vec<_>>().join(" "))
}

fn check(node: &Node, written: &[Entry]) {
    let Offsets { log_start, log_end, .. } = node.log.offsets();
    assert_eq!(log_end as usize, written.len());
    let entries = node.entries();
    assert_eq!(last_values(&entries), last_values(&written[log_start as usize..]));
    assert!(entries.iter().all(|entry| *entry == written[entry.0 as usize]));
    assert!(entries.is_sorted_by(|before, after| before.0 < after.0));
    assert_eq!(consume_by_records(&node.log, 150).unwrap(), entries);
    node.assert_tidy();
}

fn run(actions: Vec<Action>) {
    let mut node = Node::new(LogConfig { delete_retention_ms: 1000, ..compacted() });
    let mut written = Vec::new();
    for action in actions {
        match action {
            Action::Append(records, codec) => {
                let base_offset = written.len() as i64;
                let batch = batch_of(&records, base_offset).in_codec(*codec.get(&CODECS));
                node.append(&batch);
                written.extend(Batch { base_offset, ..batch }.entries());
                node.commit();
                continue;
            }
            Action::Clean(cleaning) => clean(&node.log, cleaning),
            Action::CrashDuring(cleaning, when) => {
                node.log.sync().unwrap();
                let wrecks = wrecks_during(&node.disk, 0, |_| clean(&node.log, cleaning));
                let wreck = when.get(&wrecks).clone();
                let ways: Vec<_> = crashes(vec![wreck]).collect();
                let pick = when.index(wrecks.len() * ways.len()) % ways.len();
                node.dir.abandon();
                let faulty = FaultyFileSystem::new(std::sync::Arc::new(ways[pick].0.clone()));
                node =
                    Node::start_on(&ways[pick].0, faulty.into(), node.clock, node.config).unwrap();
            }
            Action::Wait => node.clock.advance(1000),
            Action::Restart { has_checkpoint: false } if !written.is_empty() => {
                node.restart_without_checkpoint();
            }
            Action::Restart { .. } => node.kill_and_restart(),
        }
        node.commit();
        check(&node, &written);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_key_keeps_its_last_value(actions in actions()) {
        run(actions);
    }
}

#[test]
fn every_key_keeps_its_last_value_while_threads_append_read_and_clean() {
    let config =
        LogConfig { delete_retention_ms: 0, min_cleanable_dirty_ratio: 0.0, ..compacted() };
    let (mut node, mut written) = (Node::new(config), Vec::new());
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let repeat = |work: fn(&Log)| {
            let (log, is_done) = (&node.log, &is_done);
            scope.spawn(move || {
                while !is_done.load(SeqCst) {
                    work(log);
                }
            });
        };
        repeat(|log| clean(log, Cleaning::Compact { map_bytes: 400 }));
        repeat(|log| match consume_by_records(log, 200) {
            Ok(entries) => {
                let is_in_place = |(offset, _, value): &Entry| {
                    value.as_ref().is_none_or(|value| *value == offset.to_string())
                };
                assert!(entries.iter().all(is_in_place));
            }
            Err(error) => assert_eq!(error.code(), code::OFFSET_OUT_OF_RANGE, "{error}"),
        });
        let write = || {
            for round in 0..1500_u32 {
                let base_offset = written.len() as i64;
                let records = [(round * 7 % 23) as u8, (round % 5) as u8];
                let batch = batch_of(&records.map(|key| (key, round % 11 == 0)), base_offset);
                if node.append(&batch).maintenance_due {
                    node.log.maintain().unwrap();
                }
                written.extend(Batch { base_offset, ..batch }.entries());
                node.commit();
                if round % 100 == 99 {
                    clean(&node.log, Cleaning::Delete(150));
                }
            }
        };
        let outcome = std::thread::scope(|scope| scope.spawn(write).join());
        is_done.store(true, SeqCst);
        outcome.unwrap();
    });
    check(&node, &written);
    node.kill_and_restart();
    node.commit();
    check(&node, &written);
}
