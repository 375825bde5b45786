//! Random operations and faults, one upon another. `DISK_SEEDS=from..to` chooses the histories.

use std::io::ErrorKind;
use std::ops::Range;

use fastrand::Rng;

use super::harms;
use super::operations::Operation::{self, *};
use super::world::{Fault, World};
use crate::support::*;

const OPERATIONS_PER_HISTORY: usize = 80;

fn seeds() -> Range<u64> {
    let range = std::env::var("DISK_SEEDS").unwrap_or("0..40".into());
    let (from, to) = range.split_once("..").expect("DISK_SEEDS is from..to");
    from.parse().unwrap()..to.parse().unwrap()
}

fn operation(rng: &mut Rng) -> Operation {
    match rng.u8(..100) {
        0..20 => Write(rng.usize(1..6)),
        20..30 => Replicate(rng.usize(1..8)),
        30..34 => ReplicateAfterGap(rng.usize(1..8)),
        34 => Wait,
        35..37 => Read,
        37..41 => Sync,
        41..47 => Maintain,
        47..59 => Commit,
        59..63 => Elect,
        63..72 => Truncate(rng.i64(-5..100)),
        72..78 => DeleteRecords(rng.i64(-20..=120).clamp(0, 100)),
        78..83 => Retain(rng.i64(0..1500)),
        83..93 => Compact,
        93 => StartAnew,
        94 => Recreate,
        95 => SetAside,
        96..98 => Stop,
        _ => Start,
    }
}

fn fault(rng: &mut Rng) -> Option<(usize, Fault)> {
    let steps = [4, 12, 30, 80][rng.usize(..4)];
    let fault = match rng.u8(..12) {
        0..3 => Fault::Kill,
        3 | 4 => Fault::Fail(ErrorKind::Other),
        5 => Fault::Fail(ErrorKind::StorageFull),
        6 => Fault::Fill(rng.u64(..200)),
        _ => return None,
    };
    Some((rng.usize(..steps), fault))
}

fn run_history(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let config = LogConfig {
        segment_bytes: rng.u64(200..900),
        flush_messages: if rng.u8(..3) == 0 { 1 } else { u64::MAX },
        ..if rng.bool() { compacted() } else { small_segments() }
    };
    let mut world = World::new(config, seed);
    for _ in 0..OPERATIONS_PER_HISTORY {
        if rng.u8(..if world.running.is_some() { 16 } else { 3 }) == 0 {
            let scattered = Loss::Scattered(rng.u64(..));
            let loss = if rng.bool() { scattered } else { rng.choice(LOSSES).unwrap() };
            world = world.crashed(Some(loss));
        }
        if rng.u8(..4) == 0 {
            world.make_room();
        }
        let operation = if world.running.is_some() { operation(rng) } else { Start };
        world.apply(operation, fault(rng));
        if operation == Start && world.running.is_some() {
            world.crashed(None).play(&[Read]);
            world.check_rebuild();
        }
    }
    world.make_room();
    world.play(&[Read, Commit, Stop]);
    (0..4).for_each(|_| harms::check_any_harm(&world, rng));
    world.check_that_it_goes_on();
}

#[test]
fn no_history_of_faults_loses_an_acknowledged_record_or_brings_back_a_removed_one() {
    let fails = |seed: &u64| std::panic::catch_unwind(|| run_history(*seed)).is_err();
    assert_eq!(seeds().filter(fails).take(8).collect::<Vec<_>>(), [0_u64; 0], "these seeds fail");
}
