//! Each operation, with each fault at each of its I/O steps.

use std::io::ErrorKind;

use super::operations::Operation::{self, *};
use super::world::{Fault, World};
use crate::support::*;

const ERRORS: [Fault; 3] =
    [Fault::Fail(ErrorKind::Other), Fault::Fail(ErrorKind::StorageFull), Fault::Fill(40)];

/// Segments below and above the recovery point, two epochs, and an unsynced tail.
const USED: &[Operation] = &[Write(9), Maintain, Elect, Write(7), Commit];

/// `DISK_DEPTH` multiplies the power cuts, and adds a second crash at each step of each recovery.
fn depth() -> u64 {
    std::env::var("DISK_DEPTH").map_or(0, |it| it.parse().expect("DISK_DEPTH is a number"))
}

fn after(config: LogConfig, operations: &[Operation]) -> World {
    let mut world = World::new(config, 0);
    world.play(operations);
    world
}

/// A kill before a step that changes nothing is the same as a kill before the next.
fn changing(steps: &[Step]) -> impl Iterator<Item = usize> {
    let changes = |at: &usize| !matches!(steps.get(*at), Some(Step::Look | Step::Read(_)));
    (0..=steps.len()).filter(changes)
}

fn losses(step: usize) -> impl Iterator<Item = Loss> {
    let scattered =
        (0..=4 * depth()).map(move |round| Loss::Scattered((round << 16) | step as u64));
    let fixed = LOSSES.into_iter().cycle().skip(step).take(if depth() > 0 { 6 } else { 1 });
    scattered.chain(fixed)
}

fn with_each_fault(make: impl Fn() -> World, operation: Operation) {
    let steps = make().apply(operation, None);
    assert!(steps.len() >= 4, "{operation:?} takes only the steps {steps:?}");
    for step in changing(&steps) {
        let mut killed = make();
        killed.apply(operation, Some((step, Fault::Kill)));
        losses(step).for_each(|loss| killed.crashed(Some(loss)).check_that_it_goes_on());
        killed.check_rebuild();
        if depth() > 0 {
            with_a_second_crash(&killed);
        }
        // What a start finds after a kill need not be on the disk yet.
        let mut restarted = killed.crashed(None);
        restarted.play(&[DeleteRecords(0)]);
        restarted.crashed(Some(Loss::Everything)).play(&[Start]);
        restarted.play(&[Write(1)]);
        losses(step).for_each(|loss| restarted.crashed(Some(loss)).play(&[Read]));
        restarted.check_that_it_goes_on();
    }
    for (step, fault) in (0..steps.len()).flat_map(|step| ERRORS.map(|fault| (step, fault))) {
        if fault == ERRORS[0] || steps[step] == Step::Write || depth() > 0 {
            let mut world = make();
            world.apply(operation, Some((step, fault)));
            world.crashed(Some(Loss::Scattered(step as u64))).play(&[Read]);
            world.check_that_it_goes_on();
        }
    }
}

fn with_a_second_crash(first: &World) {
    for loss in [None, Some(Loss::Hole)] {
        for step in changing(&first.crashed(loss).apply(Start, None)) {
            let mut second = first.crashed(loss);
            second.apply(Start, Some((step, Fault::Kill)));
            second.crashed(Some(Loss::Scattered(step as u64))).play(&[Read]);
        }
    }
}

#[test]
fn the_first_start_makes_a_folder_that_lasts() {
    with_each_fault(|| after(small_segments(), &[]), Start);
}

#[test]
fn a_leader_keeps_what_it_acknowledges_from_its_first_append_and_across_rolls() {
    with_each_fault(|| after(durable(small_segments()), &[Start]), Write(7));
    with_each_fault(|| after(small_segments(), USED), Write(7));
}

#[test]
fn a_follower_keeps_what_it_acknowledges_across_rolls_gaps_and_its_log_start() {
    with_each_fault(|| after(durable(compacted()), &[Write(3)]), ReplicateAfterGap(8));
    with_each_fault(|| after(durable(small_segments()), &[StartAnew, Stop, Start]), Replicate(2));
}

#[test]
fn the_work_after_a_roll_loses_nothing() {
    with_each_fault(|| after(small_segments(), USED), Maintain);
}

#[test]
fn a_truncation_keeps_all_below_the_cut_and_lets_nothing_above_it_return() {
    with_each_fault(|| after(small_segments(), USED), Truncate(20));
    with_each_fault(|| after(small_segments(), &[Write(12), Sync]), Truncate(20));
}

#[test]
fn starting_anew_leaves_the_old_log_or_an_empty_one() {
    with_each_fault(|| after(small_segments(), USED), StartAnew);
}

#[test]
fn retention_and_deleting_records_take_only_what_they_may_and_for_good() {
    with_each_fault(|| after(small_segments(), USED), Retain(0));
    with_each_fault(|| after(small_segments(), USED), DeleteRecords(70));
    // Here the next start has nothing to scan or to remove, which would sync the folder.
    with_each_fault(|| after(small_segments(), &[Write(9), Stop, Commit]), DeleteRecords(20));
}

#[test]
fn compaction_keeps_each_last_committed_value_and_shows_no_aborted_one() {
    let twice = [Write(12), Commit, Compact, Write(6), Commit];
    with_each_fault(|| after(compacted(), &twice), Compact);
}

#[test]
fn a_topic_inherits_nothing_from_one_that_had_its_name() {
    with_each_fault(|| after(small_segments(), USED), Recreate);
}

#[test]
fn setting_a_log_aside_leaves_all_of_it_or_none() {
    with_each_fault(|| after(small_segments(), USED), SetAside);
}

#[test]
fn a_stop_is_marked_clean_only_with_every_record_on_the_disk() {
    with_each_fault(|| after(small_segments(), USED), Stop);
}

#[test]
fn a_start_after_a_clean_stop_loses_nothing() {
    with_each_fault(|| after(small_segments(), &[Write(9), Stop]), Start);
}

#[test]
fn a_recovery_loses_nothing_more_and_what_it_cuts_stays_cut() {
    for (history, loss) in [(USED, None), (&[Write(2), Stop, Write(8)], Some(Loss::Hole))] {
        let world = after(small_segments(), history);
        with_each_fault(|| world.crashed(loss), Start);
    }
}

#[test]
fn a_read_that_fails_is_never_taken_for_the_end() {
    with_each_fault(|| after(compacted(), &[Write(12), Commit, Compact, Stop, Start]), Read);
}
