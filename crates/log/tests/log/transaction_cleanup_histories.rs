//! Random transactions on a leader and a follower that compact, delete and restart. A
//! `read_committed` consumer must get from both what a list of the committed records gives.

use std::sync::atomic::AtomicBool;

use proptest::prelude::*;

use crate::support::*;

const PRODUCERS: usize = 3;
const RETENTION_MS: u64 = 1000;
const LEADER: usize = 0;

#[derive(Debug, Clone)]
enum Event {
    /// Keys, and whether each is deleted. A producer beyond the last writes without a transaction.
    Write(usize, Vec<(u8, bool)>),
    End(usize, bool),
    Compact {
        replica: usize,
        map_bytes: usize,
    },
    Fetch,
    Wait,
    Restart(usize, fn(&mut Node)),
    /// So many hundredths of the leader's log.
    Delete(i64),
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let records = prop::collection::vec((0..6u8, prop::bool::weighted(0.2)), 1..4);
    let restarts: Vec<fn(&mut Node)> =
        vec![Node::kill_and_restart, Node::restart_without_indexes, Node::restart_without_caches];
    let event = prop_oneof![
        30 => (0..=PRODUCERS, records).prop_map(|(producer, keys)| Event::Write(producer, keys)),
        20 => (0..PRODUCERS, any::<bool>()).prop_map(|(producer, it)| Event::End(producer, it)),
        12 => (0..2usize, prop::sample::select(vec![1, 100, 1 << 20, 1 << 20]))
            .prop_map(|(replica, map_bytes)| Event::Compact { replica, map_bytes }),
        6 => Just(Event::Fetch),
        6 => Just(Event::Wait),
        4 => (0..2usize, prop::sample::select(restarts))
            .prop_map(|(replica, restart)| Event::Restart(replica, restart)),
        1 => (0..60i64).prop_map(Event::Delete),
    ];
    prop::collection::vec(event, 40..160)
}

#[derive(Default)]
struct Producer {
    epoch: i16,
    sequence: i32,
    open: Vec<Entry>,
}

struct Model {
    replicas: [Node; 2],
    producers: [Producer; PRODUCERS],
    committed: Vec<Entry>,
}

impl Model {
    fn new() -> Self {
        let config = LogConfig { delete_retention_ms: RETENTION_MS as i64, ..compacted() };
        let replicas = [Node::new(config), Node::follower(config)];
        Self { replicas, producers: Default::default(), committed: Vec::new() }
    }

    fn write(&mut self, id: usize, keys: &[(u8, bool)]) {
        let leader = &self.replicas[LEADER];
        let offset = leader.log.offsets().log_end;
        let show = |&(key, is_deleted): &(u8, bool)| match is_deleted {
            true => key.to_string(),
            false => format!("{key}={offset}"),
        };
        let batch = Batch::keyed(&keys.iter().map(show).collect::<Vec<_>>().join(" "));
        let placed = batch.clone().placed(offset, EPOCH);
        let Some(producer) = self.producers.get_mut(id) else {
            leader.append(&batch);
            return self.committed.extend(placed.entries());
        };
        leader.transact(&batch.by(id as i64, producer.epoch, producer.sequence));
        producer.sequence += keys.len() as i32;
        producer.open.extend(placed.entries());
    }

    /// Producer 0 is of the first generation, and keeps its epoch.
    fn end(&mut self, id: usize, is_commit: bool) {
        let (producer, bumps_epoch) = (&mut self.producers[id], id > 0);
        if bumps_epoch {
            (producer.epoch, producer.sequence) = (producer.epoch + 1, 0);
        }
        let end = EndTransaction { bumps_epoch, ..marker(id as i64, producer.epoch, is_commit) };
        self.replicas[LEADER].log.append_marker(end, EPOCH).unwrap();
        self.committed.extend(producer.open.drain(..).filter(|_| is_commit));
        self.committed.sort();
    }

    fn fetch(&self) {
        let [leader, follower] = &self.replicas;
        let log_start = leader.log.offsets().log_start;
        if follower.log.offsets().log_end < log_start {
            follower.log.restart_at(EPOCH, log_start).unwrap();
        }
        let read = leader.log.read(from_offset(follower.log.offsets().log_end)).unwrap();
        follower.replicate(&bytes_of(&read));
    }

    fn compact(&self, replica: usize, map_bytes: usize) {
        let limit = self.replicas.iter().map(|node| node.log.cleaned_offset()).min().unwrap();
        let log = &self.replicas[replica].log;
        log.set_tombstone_limit(limit);
        log.compact(CompactOptions { map_bytes }, &AtomicBool::new(false)).unwrap();
    }

    fn apply(&mut self, event: &Event) {
        match *event {
            Event::Write(id, ref keys) => self.write(id, keys),
            Event::End(id, is_commit) => self.end(id, is_commit),
            Event::Compact { replica, map_bytes } => self.compact(replica, map_bytes),
            Event::Fetch => self.fetch(),
            Event::Wait => self.replicas.iter().for_each(|node| node.clock.advance(RETENTION_MS)),
            Event::Restart(replica, restart) => {
                restart(&mut self.replicas[replica]);
                self.replicas[1].follow();
            }
            Event::Delete(share) => {
                let log = &self.replicas[LEADER].log;
                log.delete_records(EPOCH, log.offsets().log_end * share / 100).unwrap();
                log.enforce_retention().unwrap();
            }
        }
        self.replicas.iter().for_each(Node::commit);
    }

    /// Returns what a consumer gets from the log start.
    fn check(&self, node: &Node) -> Vec<Entry> {
        let Offsets { log_start, last_stable, log_end, .. } = node.log.offsets();
        let open = self.producers.iter().flat_map(|producer| &producer.open);
        let first_open = open.map(|entry| entry.0.max(log_start)).min();
        assert!(last_stable >= first_open.unwrap_or(log_end));

        let entries = node.committed_entries(log_start);
        let mut wanted = self.committed.clone();
        wanted.retain(|entry| (log_start..last_stable).contains(&entry.0));
        assert!(entries.iter().all(|entry| wanted.contains(entry)), "{entries:?} of {wanted:?}");
        assert_eq!(last_values(&entries), last_values(&wanted));
        entries
    }

    fn check_from_every_offset(&self, node: &Node) -> Vec<Entry> {
        let (entries, offsets) = (self.check(node), node.log.offsets());
        for offset in offsets.log_start..=offsets.log_end {
            let rest = &entries[entries.partition_point(|entry| entry.0 < offset)..];
            assert_eq!(node.committed_entries(offset), rest, "from {offset}");
        }
        entries
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn read_committed_gives_the_committed_values_from_every_offset_of_every_replica(events in events()) {
        let mut model = Model::new();
        for event in &events {
            model.apply(event);
            if matches!(event, Event::Compact { .. } | Event::Restart(..) | Event::Delete(_)) {
                model.check(&model.replicas[LEADER]);
            }
        }
        (0..PRODUCERS).for_each(|id| model.apply(&Event::End(id, id == 1)));
        while model.replicas[1].log.offsets().log_end < model.replicas[LEADER].log.offsets().log_end {
            model.apply(&Event::Fetch);
        }
        for replica in [1, LEADER] {
            model.replicas[replica].take_over();
            model.check(&model.replicas[replica]);
            model.compact(replica, 1 << 20);
            let entries = model.check(&model.replicas[replica]);
            model.replicas[replica].restart_without_caches();
            model.replicas[replica].commit();
            assert_eq!(model.check_from_every_offset(&model.replicas[replica]), entries);
        }
    }
}
