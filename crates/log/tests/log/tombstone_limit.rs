//! A tombstone stays until every replica has cleaned past it.

use crate::support::*;

/// Its tombstones, at offsets 2 and 3, are cleaned and past their horizon.
fn leader_with_limit(limit: i64) -> Node {
    let node = Node::new(compacted());
    node.log.set_tombstone_limit(limit);
    node.write("a=1 b=1");
    node.write("a b c=1");
    node.roll_with("z=1");
    assert_eq!(node.log.cleaned_offset(), 0);
    node.compact();
    assert_eq!(node.log.cleaned_offset(), 5);
    node.clock.advance(2 * DAY_MS as u64);
    node
}

#[test]
fn a_held_tombstone_stays_without_making_passes_due_and_goes_when_the_limit_passes_it() {
    let node = leader_with_limit(0);
    assert_eq!(node.log.compaction_priority(), None);
    for (limit, text) in [(2, "2:a 3:b 4:c=1 5:z=1"), (3, "3:b 4:c=1 5:z=1"), (5, "4:c=1 5:z=1")] {
        node.log.set_tombstone_limit(limit);
        assert!(node.log.compaction_priority().is_some());
        node.compact();
        assert_eq!(node.text(), text);
        node.clock.advance(DAY_MS as u64);
        assert_eq!(node.log.compaction_priority(), None);
    }
}

#[test]
fn a_replica_that_was_away_past_the_horizon_still_learns_of_the_deletion() {
    let (leader, follower) = (leader_with_limit(0), Node::follower(compacted()));
    follower.replicate(&Batch::keyed("a=1 b=1").placed(0, EPOCH).encode());
    leader.compact();
    follower.catch_up_with(&leader);
    follower.take_over();
    assert_eq!(last_values(&follower.entries()).into_keys().collect::<Vec<_>>(), ["c", "z"]);
}

#[test]
fn a_tombstone_that_arrives_past_its_horizon_outlives_the_values_on_the_follower() {
    let (leader, follower) = (leader_with_limit(0), Node::follower(compacted()));
    follower.clock.advance(2 * DAY_MS as u64);
    follower.replicate(&Batch::keyed("a=1 b=1").placed(0, EPOCH).encode());
    follower.catch_up_with(&leader);
    follower.take_over();
    follower.roll_with("y=1");
    for _ in 0..2 {
        follower.compact();
        assert_eq!(follower.text(), "2:a 3:b 4:c=1 5:z=1 6:y=1");
        assert_eq!(follower.log.compaction_priority(), None);
    }
    follower.clock.advance(DAY_MS as u64);
    follower.compact();
    assert_eq!(follower.text(), "4:c=1 5:z=1 6:y=1");
}

#[test]
fn the_cleaned_offset_survives_a_clean_stop_and_follows_the_log_start_and_a_truncation() {
    let mut node = leader_with_limit(0);
    node.restart();
    assert_eq!(node.log.cleaned_offset(), 5);
    node.follow();
    node.log.truncate(EPOCH, 0).unwrap();
    node.kill_and_restart();
    assert_eq!(node.log.cleaned_offset(), 0);
    node.follow();
    node.log.restart_at(EPOCH, 40).unwrap();
    assert_eq!(node.log.cleaned_offset(), 40);
}
