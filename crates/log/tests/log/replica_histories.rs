//! Three replicas go through elections, unreplicated writes and crashes, and follow the protocol.

use std::sync::atomic::AtomicBool;

use proptest::prelude::*;

use crate::support::*;

const REPLICAS: usize = 3;
/// The even ones are of the second generation.
const TRANSACTIONAL_PRODUCERS: std::ops::Range<i64> = 2..5;

#[derive(Debug, Clone)]
enum Event {
    Write(String),
    /// As part of a producer's transaction.
    Transact(i64, String),
    End {
        producer_id: i64,
        is_commit: bool,
    },
    Fetch {
        replica: usize,
        max_bytes: u32,
    },
    Elect(usize),
    Restart(usize),
    Kill(usize),
    PowerCut(usize, Loss),
    /// Every replica catches up, so that all is committed.
    Commit,
    DeleteRecords(i64),
    Clean(usize),
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let replica = || 0..REPLICAS;
    let event = prop_oneof![
        10 => "[a-e](=[0-9])?( [a-e](=[0-9])?){0,2}".prop_map(Event::Write),
        6 => (replica(), 1..600u32).prop_map(|(replica, max_bytes)| Event::Fetch { replica, max_bytes }),
        3 => replica().prop_map(Event::Elect),
        1 => replica().prop_map(Event::Restart),
        1 => replica().prop_map(Event::Kill),
        1 => (replica(), 0..LOSSES.len()).prop_map(|(at, loss)| Event::PowerCut(at, LOSSES[loss])),
        1 => Just(Event::Commit),
        1 => (1..9i64).prop_map(Event::DeleteRecords),
        2 => replica().prop_map(Event::Clean),
    ];
    prop::collection::vec(event, 1..120)
}

/// Most plain writes give way to transactions.
fn transactional_events() -> impl Strategy<Value = Vec<Event>> {
    let choices = prop::collection::vec((TRANSACTIONAL_PRODUCERS, 0..8), 120);
    (events(), choices).prop_map(|(events, choices)| {
        let change = |(event, (producer_id, choice))| match (event, choice) {
            (Event::Write(records), 0..4) => Event::Transact(producer_id, records),
            (Event::Write(_), 4..7) => Event::End { producer_id, is_commit: choice == 4 },
            (event, _) => event,
        };
        events.into_iter().zip(choices).map(change).collect()
    })
}

struct Cluster {
    nodes: [Node; REPLICAS],
    leader: usize,
    epoch: i32,
    /// Whether only a replica with every committed record may lead.
    is_clean: bool,
    /// The records of the leader's history, whatever has been compacted since.
    written: Vec<Entry>,
    committed: i64,
}

impl Cluster {
    fn new(config: LogConfig, is_clean: bool) -> Self {
        let nodes = [300, 400, 700].map(|segment_bytes| {
            Node::open(&SimulatedDisk::default(), LogConfig { segment_bytes, ..config }).unwrap()
        });
        let mut cluster =
            Self { nodes, leader: 0, epoch: 0, is_clean, written: Vec::new(), committed: 0 };
        cluster.elect(0);
        cluster
    }

    fn elect(&mut self, wanted: usize) {
        let end_of = |replica: usize| self.nodes[replica].bounds().2;
        let is_eligible = |replica: &usize| !self.is_clean || end_of(*replica) >= self.committed;
        self.leader = (wanted..).map(|at| at % REPLICAS).find(is_eligible).unwrap();
        self.epoch += 1;
        for node in &self.nodes {
            node.log.become_follower(self.epoch).unwrap();
        }
        self.nodes[self.leader].log.become_leader(self.epoch).unwrap();
    }

    /// Returns whether the follower has changed.
    fn fetch(&self, replica: usize, max_bytes: u32) -> bool {
        let (leader, log, epoch) =
            (&self.nodes[self.leader].log, &self.nodes[replica].log, self.epoch);
        let (ours, theirs) = (log.offsets(), leader.offsets());
        if let Some((shared, end)) = leader.end_offset_for_epoch(ours.last_epoch)
            && (shared < ours.last_epoch || end < ours.log_end)
        {
            match end.min(log.end_offset_for_epoch(shared).unwrap().1) {
                offset if offset < ours.log_end => log.truncate(epoch, offset),
                // Only records that are deleted differ.
                _ => log.restart_at(epoch, ours.log_end),
            }
            .unwrap();
            return true;
        }
        let options = ReadOptions { leader_epoch: epoch, max_bytes, ..from_offset(ours.log_end) };
        let records = match leader.read(options) {
            Err(LogError::OffsetOutOfRange { .. }) => {
                return log.restart_at(epoch, theirs.log_start).is_ok();
            }
            read => bytes_of(&read.unwrap()),
        };
        let info = log.try_append_replicated(&records, epoch);
        let info = match info.unwrap_or_else(|| log.append_replicated(&records, epoch)) {
            // The logs part below the leader's start, where it cannot tell.
            Err(LogError::InvalidBatch(_)) if theirs.log_start == ours.log_end => {
                return log.restart_at(epoch, theirs.log_start).is_ok();
            }
            info => info.unwrap(),
        };
        if info.maintenance_due {
            log.maintain().unwrap();
        }
        let high_watermark = log.set_high_watermark(epoch, theirs.high_watermark);
        log.delete_records(epoch, theirs.log_start.min(high_watermark)).unwrap();
        !records.is_empty()
    }

    fn commit(&mut self) {
        let log_end = self.nodes[self.leader].bounds().2;
        for replica in (0..REPLICAS).filter(|replica| *replica != self.leader) {
            assert!((0..500).any(|_| !self.fetch(replica, 1000)), "the follower never settles");
        }
        for node in &self.nodes {
            assert_eq!(node.log.set_high_watermark(self.epoch, log_end), log_end);
            node.log.sync().unwrap();
        }
        self.written = self.history();
        self.committed = log_end;
    }

    /// What was committed, and then what the leader has.
    fn history(&self) -> Vec<Entry> {
        let uncommitted = self.entries_of_leader().into_iter().filter(|it| it.0 >= self.committed);
        self.written.iter().cloned().chain(uncommitted).collect()
    }

    fn batches_of_leader(&self) -> Vec<Batch> {
        let log = &self.nodes[self.leader].log;
        let options = from_offset(log.offsets().log_start);
        read_all_with(log, ReadOptions { leader_epoch: self.epoch, ..options }).unwrap()
    }

    fn entries_of_leader(&self) -> Vec<Entry> {
        self.batches_of_leader().iter().flat_map(Batch::entries).collect()
    }

    fn reopen(&mut self, replica: usize, disk: impl FnOnce(&Node) -> SimulatedDisk) {
        let node = &self.nodes[replica];
        self.nodes[replica] = Node::open(&disk(node), node.config).unwrap();
        self.elect(self.leader);
    }

    /// The epoch and the sequence that the leader expects of a producer.
    fn due_from(&self, producer_id: i64) -> (i16, i32) {
        let producers = self.nodes[self.leader].log.producers();
        let producer = producers.iter().find(|it| it.producer_id == producer_id);
        producer.map_or((0, 0), |it| (it.epoch, it.last_sequence + 1))
    }

    fn apply(&mut self, event: Event) {
        let (leader, leader_epoch) = (self.nodes[self.leader].log.clone(), self.epoch);
        match event {
            Event::Write(records) => {
                let sequence = self.due_from(1).1;
                let batch = Batch::keyed(&records).by(1, 0, sequence).encode();
                let appended = leader.append(&batch, AppendOptions { leader_epoch, ..PRODUCE });
                assert!(appended.is_ok() || sequence == 0, "{appended:?}");
            }
            Event::Transact(producer_id, records) => {
                let (epoch, sequence) = self.due_from(producer_id);
                let batch = Batch::keyed(&records).by(producer_id, epoch, sequence).transactional();
                let options = AppendOptions { leader_epoch, ..verified(i64::MAX, false) };
                let appended = leader.append(&batch.encode(), options);
                assert!(appended.is_ok() || sequence == 0, "{appended:?}");
            }
            Event::End { producer_id, is_commit } => {
                let epoch = self.due_from(producer_id).0 + i16::from(producer_id % 2 == 0);
                leader.append_marker(marker(producer_id, epoch, is_commit), leader_epoch).unwrap();
            }
            Event::Fetch { replica, .. } if replica == self.leader => {}
            Event::Fetch { replica, max_bytes } => _ = self.fetch(replica, max_bytes),
            Event::Elect(replica) => self.elect(replica),
            Event::Restart(replica) => self.reopen(replica, |node| {
                node.dir.close(BROKER_EPOCH).unwrap();
                node.disk.clone()
            }),
            Event::Kill(replica) => self.reopen(replica, |node| node.disk.after_kill()),
            Event::PowerCut(at, loss) => self.reopen(at, |node| node.disk.after_power_cut(loss)),
            Event::Commit => self.commit(),
            Event::DeleteRecords(_) if self.is_clean => {}
            Event::DeleteRecords(count) => {
                let high_watermark = leader.set_high_watermark(leader_epoch, i64::MAX);
                let offset = high_watermark.min(leader.offsets().log_start + count);
                leader.delete_records(leader_epoch, offset).unwrap();
            }
            Event::Clean(replica) => {
                let limit = self.nodes.iter().map(|node| node.log.cleaned_offset()).min().unwrap();
                let log = &self.nodes[replica].log;
                log.set_tombstone_limit(limit);
                log.enforce_retention().unwrap();
                log.compact(ROOMY, &AtomicBool::new(false)).unwrap();
            }
        }
        for (log_start, high_watermark, log_end) in self.nodes.iter().map(Node::bounds) {
            assert!(log_start <= high_watermark && high_watermark <= log_end);
        }
    }

    fn run(&mut self, events: Vec<Event>) {
        events.into_iter().chain([Event::Commit]).for_each(|event| self.apply(event));
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn replicas_end_with_the_same_batches_whoever_is_elected(events in events()) {
        let config = LogConfig { retention_ms: -1, ..small_segments() };
        let mut cluster = Cluster::new(config, false);
        cluster.run(events);
        let start = cluster.nodes.iter().map(|node| node.bounds().0).max().unwrap();
        let [first, rest @ ..] = [0, 1, 2].map(|replica| {
            cluster.elect(replica);
            cluster.nodes[replica].assert_tidy();
            let batches = cluster.batches_of_leader().into_iter();
            batches.filter(|batch| batch.base_offset >= start).collect::<Vec<_>>()
        });
        prop_assert_eq!(rest, [first.clone(), first]);
    }

    #[test]
    fn replicas_agree_on_what_is_committed_whoever_is_elected(events in transactional_events()) {
        let mut cluster = Cluster::new(ageless(small_segments()), false);
        cluster.run(events);
        for must_be_stable in [false, true] {
            for replica in 0..REPLICAS {
                cluster.elect(replica);
                let (log, batches) = (&cluster.nodes[replica].log, cluster.batches_of_leader());
                let Offsets { log_start, last_stable, log_end, .. } = log.offsets();
                TransactionModel(&batches).check_reads(log, cluster.epoch);
                if log_start == 0 || must_be_stable {
                    prop_assert_eq!(last_stable, TransactionModel(&batches).last_stable(log_end));
                }
            }
            let end = |producer_id| Event::End { producer_id, is_commit: false };
            cluster.run(TRANSACTIONAL_PRODUCERS.map(end).collect());
        }
    }

    #[test]
    fn compacting_replicas_all_keep_the_last_committed_value_of_each_key(events in events()) {
        let mut cluster = Cluster::new(LogConfig { delete_retention_ms: 0, ..compacted() }, true);
        cluster.run(events);
        for replica in 0..REPLICAS {
            cluster.elect(replica);
            let entries = cluster.entries_of_leader();
            prop_assert_eq!(last_values(&entries), last_values(&cluster.written));
            prop_assert!(entries.iter().all(|entry| cluster.written.contains(entry)));
        }
    }
}
