//! Every operation of the embedded store meets every fault of a disk. It then holds all that it
//! has acknowledged or shown, and of a write that has failed either all or nothing.

mod disk;
mod world;

use disk::{Fault, Step};
use fastrand::Rng;
use world::Operation::{self, *};
use world::World;

const FAULTS: [Fault; 3] = [Fault::Kill, Fault::Fail, Fault::Fill];
const USED: &[Operation] = &[Append(3000), Append(40)];

/// Above 0, each read fails too, and each fault is followed by more power cuts.
fn depth() -> u64 {
    std::env::var("DISK_DEPTH").map_or(0, |it| it.parse().expect("DISK_DEPTH is a number"))
}

fn after(operations: &[Operation]) -> World {
    let mut world = World::new(depth());
    world.play(operations);
    world
}

fn with_each_fault(mut make: impl FnMut() -> World, operation: Operation) {
    let steps = make().apply(operation, None);
    assert!(steps.contains(&Step::Sync), "{operation:?} takes only the steps {steps:?}");
    for (at, &step) in steps.iter().enumerate() {
        let is_like_the_last = at > 0 && steps[at - 1] == step;
        for fault in FAULTS {
            let matters = step != Step::Read || fault == Fault::Fail;
            if !matters || (depth() == 0 && step != Step::Sync && is_like_the_last) {
                continue;
            }
            let mut world = make();
            world.apply(operation, Some((at, fault)));
            for _ in 0..u64::from(fault == Fault::Kill) + 4 * depth() {
                world.without_power().play(&[Read]);
            }
            world.play(&[Read, Append(40)]);
            world.without_power().play(&[Read]);
        }
    }
}

#[test]
fn a_new_store_is_there_whole_or_not_at_all() {
    with_each_fault(|| after(&[]), Open);
}

#[test]
fn an_append_is_stored_whole_or_not_at_all() {
    with_each_fault(|| after(USED), Append(3000));
}

#[test]
fn an_append_that_makes_the_file_grow_is_stored_whole_or_not_at_all() {
    assert!(after(USED).apply(Append(600_000), None).contains(&Step::Resize));
    with_each_fault(|| after(USED), Append(600_000));
}

#[test]
fn a_snapshot_replaces_its_batches_in_one_step() {
    with_each_fault(|| after(USED), SaveSnapshot);
}

#[test]
fn closing_and_opening_lose_nothing() {
    with_each_fault(|| after(USED), Close);
    let mut closed = after(&[Append(3000), Close]);
    with_each_fault(|| closed.killed(), Open);
}

#[test]
fn a_second_fault_during_a_repair_loses_nothing() {
    let mut world = after(USED);
    let steps = after(USED).apply(Append(40), None);
    let first_sync = steps.iter().position(|step| *step == Step::Sync).unwrap();
    world.apply(Append(40), Some((first_sync, Fault::Kill)));
    with_each_fault(|| world.killed(), Open);
}

fn run_history(seed: u64) {
    let (rng, mut world) = (&mut Rng::with_seed(seed), World::new(seed));
    for _ in 0..40 {
        let operation = match rng.u8(..10) {
            _ if !world.is_open() => Open,
            0..5 => Append([40, 40, 3000, 70_000][rng.usize(..4)]),
            5 | 6 => SaveSnapshot,
            7 | 8 => Read,
            _ => Close,
        };
        let steps = if rng.bool() { 16 } else { 60 };
        let fault = rng.bool().then(|| (rng.usize(..steps), FAULTS[rng.usize(..3)]));
        world.apply(operation, fault);
        if rng.u8(..5) == 0 {
            world = world.without_power();
        } else if world.is_open() && rng.u8(..4) == 0 {
            world.play(&[Read]);
            world.check_any_harm();
        }
    }
    world.without_power().play(&[Read]);
}

/// `DISK_SEEDS=from..to` chooses the histories.
#[test]
fn no_history_of_faults_loses_a_write() {
    let range = std::env::var("DISK_SEEDS").unwrap_or("0..4".into());
    let (from, to) = range.split_once("..").expect("DISK_SEEDS is from..to");
    (from.parse().unwrap()..to.parse().unwrap()).for_each(run_history);
}
