//! Random histories and crashes of a log with transactions, against a list of all its batches.

use std::sync::atomic::Ordering::SeqCst;

use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::*;

/// The even ones are of the second generation.
const PRODUCERS: i64 = 4;

#[derive(Debug, Clone)]
enum Action {
    /// The producers of batches that come together. A negative one has no id.
    Write(Vec<i64>),
    End {
        producer_id: i64,
        is_commit: bool,
    },
    RaiseHighWatermark(i64),
    Maintain,
    /// Of this many batches, even below the high watermark, as after an unclean election.
    Truncate(usize),
    CrashWhileTruncating(usize, Index),
    Delete(i64),
    Restart {
        is_clean: bool,
        has_indexes: bool,
        has_checkpoint: bool,
    },
}

fn actions() -> impl Strategy<Value = Vec<Action>> {
    let restart = |(is_clean, has_indexes, has_checkpoint)| Action::Restart {
        is_clean,
        has_indexes,
        has_checkpoint,
    };
    let end = |(producer_id, is_commit)| Action::End { producer_id, is_commit };
    let action = prop_oneof![
        8 => prop::collection::vec(-1..PRODUCERS, 1..4).prop_map(Action::Write),
        10 => (0..PRODUCERS, any::<bool>()).prop_map(end),
        5 => (1..25_i64).prop_map(Action::RaiseHighWatermark),
        2 => Just(Action::Maintain),
        2 => (1..9_usize).prop_map(Action::Truncate),
        1 => (1..9_usize, any::<Index>()).prop_map(|(n, at)| Action::CrashWhileTruncating(n, at)),
        2 => any::<(bool, bool, bool)>().prop_map(restart),
        1 => (1..12_i64).prop_map(Action::Delete),
    ];
    prop::collection::vec(action, 10..90)
}

struct History {
    node: Node,
    batches: Vec<Batch>,
}

impl History {
    fn new(node: Node) -> Self {
        Self { batches: node.batches(), node }
    }

    fn model(&self) -> TransactionModel<'_> {
        TransactionModel(&self.batches)
    }

    fn log_end(&self) -> i64 {
        self.batches.last().map_or(0, Batch::next_offset)
    }

    fn write(&mut self, producer_ids: &[i64]) {
        let (options, mut encoded) = (verified(self.log_end(), false), Vec::new());
        for &id in producer_ids {
            let (epoch, sequence) = self.model().due_from(id);
            let plain = Batch::numbered(self.log_end(), 2);
            let batch = if id < 0 { plain } else { plain.by(id, epoch, sequence).transactional() };
            encoded.push(batch.encode());
            self.batches.push(batch.placed(self.log_end(), EPOCH));
        }
        let produced: Vec<_> =
            encoded.iter().map(|records| Produced { records, options }).collect();
        self.node.log.append_all(&produced).into_iter().for_each(|result| _ = result.unwrap());
    }

    fn end(&mut self, producer_id: i64, is_commit: bool) {
        let bumps_epoch = producer_id % 2 == 0;
        let epoch = self.model().due_from(producer_id).0 + i16::from(bumps_epoch);
        let end = EndTransaction { bumps_epoch, ..marker(producer_id, epoch, is_commit) };
        let offset = self.node.log.append_marker(end, EPOCH).unwrap().base_offset;
        self.batches.extend(read_all_with(&self.node.log, from_offset(offset)).unwrap());
    }

    /// It never reaches the log start, where a log starts anew and knows nothing.
    fn truncate(&self, count: usize) {
        let Some(first_cut) = self.batches.iter().nth_back(count - 1) else { return };
        if first_cut.base_offset > self.node.log.offsets().log_start {
            self.node.follow();
            self.node.log.truncate(EPOCH, first_cut.base_offset).unwrap();
            self.node.take_over();
        }
    }

    fn apply(&mut self, action: Action) {
        let Offsets { log_start, high_watermark, .. } = self.node.log.offsets();
        match action {
            Action::Write(producer_ids) => self.write(&producer_ids),
            Action::End { producer_id, is_commit } => self.end(producer_id, is_commit),
            Action::RaiseHighWatermark(count) => {
                let ends = self.batches.iter().map(Batch::next_offset);
                let offset = ends.rev().find(|end| *end <= high_watermark + count);
                self.node.log.set_high_watermark(EPOCH, offset.unwrap_or(0));
            }
            Action::Maintain => self.node.log.maintain().unwrap(),
            Action::Truncate(count) => self.truncate(count),
            Action::CrashWhileTruncating(count, when) => {
                self.node.log.sync().unwrap();
                let wrecks = wrecks_during(&self.node.disk, 0, |_| self.truncate(count));
                let ways: Vec<_> = crashes(vec![when.get(&wrecks).clone()]).collect();
                let (disk, _) = &ways[when.index(wrecks.len() * ways.len()) % ways.len()];
                self.node = Node::start(disk, self.node.config).unwrap();
            }
            Action::Delete(count) => {
                self.node.log.delete_records(EPOCH, high_watermark.min(log_start + count)).unwrap();
                self.node.log.enforce_retention().unwrap();
            }
            Action::Restart { is_clean, has_indexes, has_checkpoint } => {
                if is_clean {
                    self.node.dir.close(BROKER_EPOCH).unwrap();
                }
                if !has_indexes {
                    self.node.remove_indexes();
                }
                // Only the checkpoint knows the producers of deleted segments.
                if !has_checkpoint && log_start == 0 {
                    let _may_be_missing = self.node.disk.remove(&file("klamm.checkpoint"));
                }
                self.node.kill_and_restart();
            }
        }
        let log_end = self.node.log.offsets().log_end;
        self.batches.retain(|batch| batch.base_offset < log_end);
        self.node.log.set_high_watermark(EPOCH, high_watermark);
    }

    fn check(&self) {
        let (model, log) = (self.model(), &self.node.log);
        let Offsets { log_start, high_watermark, last_stable, log_end, .. } = log.offsets();
        assert_eq!(log_end, self.log_end());
        let wanted = model.last_stable(high_watermark).max(log_start);
        if log_start == 0 {
            assert_eq!(last_stable, wanted);
            (0..PRODUCERS).for_each(|id| assert_eq!(self.node.open_from(id), model.open_from(id)));
        }
        // A transaction that a cut has opened again is found only in the segments that are left.
        let left = self.node.base_offsets().first().copied().unwrap_or(0);
        let left = &self.batches[self.batches.partition_point(|it| it.base_offset < left)..];
        let at_most = TransactionModel(left).last_stable(high_watermark).max(log_start);
        assert!((wanted..=at_most).contains(&last_stable), "{last_stable} for {wanted}");
        model.check_reads(log, EPOCH);
    }

    /// Once all have ended, nothing holds the last stable offset back.
    fn finish(&mut self) {
        (0..PRODUCERS).for_each(|producer_id| self.end(producer_id, false));
        self.node.log.sync().unwrap();
        self.node.commit();
        assert_eq!(self.node.log.offsets().last_stable, self.log_end());
        self.check();
        self.node.assert_tidy();
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_consumer_gets_exactly_the_committed_records(actions in actions()) {
        let mut history = History::new(Node::new(ageless(small_segments())));
        for action in actions {
            history.apply(action);
            history.check();
        }
        history.finish();
    }
}

#[test]
fn a_crash_at_any_step_leaves_each_transaction_as_its_batches_say() {
    let (disk, config) = (SimulatedDisk::default(), durable(ageless(small_segments())));
    let wrecks = wrecks_during(&disk, 0, |acked| {
        let mut history = History::new(Node::start(&disk, config).unwrap());
        for round in 0..9 {
            history.write(&[round % 3, 3]);
            history.end((round + 2) % 3, round % 4 == 0);
            acked.store(history.node.log.sync().unwrap().synced, SeqCst);
            history.node.commit();
            if round % 4 == 3 {
                history.node.log.maintain().unwrap();
            }
        }
        history.end(3, false);
        history.node.dir.close(BROKER_EPOCH).unwrap();
    });
    assert!(wrecks.len() > 60);
    for (disk, acked) in crashes(wrecks) {
        let mut history = History::new(Node::start(&disk, config).unwrap());
        assert!(history.log_end() >= acked);
        history.node.commit();
        history.check();
        history.write(&[0, 1]);
        history.finish();
    }
}
