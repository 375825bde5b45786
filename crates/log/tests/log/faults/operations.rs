//! Each operation first tells the model what is in doubt, and afterwards what is promised.

use std::sync::atomic::AtomicBool;

use super::model::Model;
use super::world::World;
use crate::support::*;

/// It has no transactions. Producer 2 has those of the first generation, and 3 of the second.
const IDEMPOTENT: i64 = 1;
const BUMPS_EPOCH: i64 = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Operation {
    /// So many batches and markers, as the leader.
    Write(usize),
    /// As a follower, in one response. An empty log gets a batch that begins below its start.
    Replicate(usize),
    /// The same, behind a gap that the leader's compaction has left.
    ReplicateAfterGap(usize),
    Read,
    /// So long that what was written or checked is checked again.
    Wait,
    Sync,
    Maintain,
    Commit,
    Elect,
    /// Keeps so many hundredths of what may be cut. Below 0, it cuts below the log start.
    Truncate(i64),
    StartAnew,
    /// So many hundredths of what is committed.
    DeleteRecords(i64),
    /// Down to so many bytes.
    Retain(i64),
    Compact,
    /// Deletes the topic, and makes one with its name.
    Recreate,
    SetAside,
    Stop,
    Start,
}

type Outcome = Result<(), LogError>;

impl World {
    pub(super) fn run(&mut self, operation: Operation) -> Outcome {
        if operation == Operation::Start {
            return self.start();
        }
        let (dir, log) = self.running.clone().expect("only a start finds the broker down");
        let Offsets { log_start, high_watermark, log_end, .. } = log.offsets();
        match operation {
            Operation::Write(count) => (0..count).try_for_each(|_| self.write(&log))?,
            Operation::Replicate(count) => self.replicate(&log, count, 0)?,
            Operation::ReplicateAfterGap(count) => self.replicate(&log, count, 3)?,
            Operation::Read => self.check(&log)?,
            Operation::Wait => self.clock.advance(10 * 60 * 1000),
            Operation::Sync => assert_eq!(log.sync()?.synced, log_end),
            Operation::Maintain => log.maintain()?,
            Operation::Commit => {
                log.become_leader(self.epoch)?;
                self.model.committed = log.set_high_watermark(self.epoch, log_end);
            }
            Operation::Elect => self.epoch += 1,
            Operation::Truncate(share) => {
                // Compaction relies on it that what is committed stays.
                let floor = if self.config.compact { self.model.committed } else { log_start };
                let offset = floor + (log_end - floor) * share.max(0) / 100;
                self.truncate(&log, if share < 0 { log_start / 2 } else { offset.max(log_start) })?;
            }
            Operation::StartAnew => {
                log.become_follower(self.epoch)?;
                self.model.empty_at = vec![0, log_end + 5];
                log.restart_at(self.epoch, log_end + 5)?;
                self.promise(|model| *model = Model::empty_at(log_end + 5));
            }
            Operation::DeleteRecords(share) => {
                let offset = log_start + (high_watermark - log_start) * share / 100;
                log.become_leader(self.epoch)?;
                self.model.start_max = offset;
                log.delete_records(self.epoch, offset)?;
                self.promise(|model| model.start_min = offset);
            }
            Operation::Retain(retention_bytes) => {
                log.set_config(LogConfig { retention_bytes, delete: true, ..self.config });
                self.model.start_max = high_watermark;
                let retained = log.enforce_retention();
                log.set_config(self.config);
                let start = retained?.log_start;
                if start > log_start {
                    self.promise(|model| model.start_min = start);
                }
            }
            Operation::Compact if !self.config.compact => {}
            Operation::Compact => {
                let stable = TransactionModel(&self.model.batches).last_stable(high_watermark);
                // The log may have forgotten an open transaction with its records.
                let stable = if stable < log_start { high_watermark } else { stable };
                self.model.cleanable_end = self.model.cleanable_end.max(stable);
                log.compact(ROOMY, &AtomicBool::new(false))?;
            }
            Operation::Recreate => {
                let deleted = self.topic_id();
                (self.topic_number, self.model) = (self.topic_number + 1, Model::default());
                self.running = None;
                drop(dir.delete_log("orders", 0, &deleted)?);
                self.open_log(dir)?;
            }
            Operation::SetAside => {
                (self.model.empty_at, self.running) = (vec![0], None);
                dir.set_aside_log("orders", 0, &self.topic_id())?;
                self.promise(|model| *model = Model::default());
                self.open_log(dir)?;
            }
            Operation::Stop => {
                self.running = None;
                dir.close(BROKER_EPOCH)?;
                self.promise(|model| model.synced_end = log_end);
            }
            Operation::Start => unreachable!(),
        }
        Ok(())
    }

    fn write(&mut self, log: &Log) -> Outcome {
        let leader_epoch = self.epoch;
        let batch = self.next_batch(log.become_leader(leader_epoch)?.log_end);
        let (id, epoch, _) = batch.producer;
        let info = match batch.commits() {
            Some(is_commit) => log.append_marker(marker(id, epoch, is_commit), leader_epoch)?,
            None => {
                let options = AppendOptions { leader_epoch, ..verified(i64::MAX, false) };
                log.append(&batch.clone().placed(0, -1).encode(), options)?
            }
        };
        assert_eq!(info.base_offset, batch.base_offset);
        self.acknowledge(log, info)
    }

    fn replicate(&mut self, log: &Log, count: usize, gap: i64) -> Outcome {
        let Offsets { log_start, log_end, .. } = log.become_follower(self.epoch)?;
        let mut offset = log_end + if self.config.compact { gap } else { 0 };
        let mut records = Vec::new();
        if log_start > 0 && self.model.batches.is_empty() {
            let batch = Batch::keyed("a=below b=start").placed(log_start - 1, self.epoch);
            (records, offset) = (batch.encode(), batch.next_offset());
            self.model.batches.push(batch);
            self.model.empty_at = vec![0, log_start];
        }
        for _ in 0..count {
            let batch = self.next_batch(offset);
            records.extend(batch.encode());
            offset = batch.next_offset();
        }
        let info = log.append_replicated(&records, self.epoch)?;
        self.acknowledge(log, info)
    }

    fn acknowledge(&mut self, log: &Log, info: AppendInfo) -> Outcome {
        let end = info.offsets.log_end;
        self.promise(|model| model.acked_end = end);
        if info.sync_due {
            log.sync()?;
        }
        if self.config.flush_messages == 1 {
            self.promise(|model| model.synced_end = end);
        }
        Ok(())
    }

    /// Batches have few sizes, so that a stale one often fits behind one that replaced its neighbour.
    fn next_batch(&mut self, offset: i64) -> Batch {
        let (rng, model) = (&mut self.rng, TransactionModel(&self.model.batches));
        let id = rng.i64(0..=BUMPS_EPOCH);
        let (epoch, sequence) = model.due_from(id);
        let mut record = || match (rng.char('a'..='e'), rng.u8(..8)) {
            (key, 0) => key.to_string(),
            (key, _) => format!("{key}={}", rng.u32(1000..10_000)),
        };
        let data = Batch::keyed(&format!("{} {}", record(), record()));
        let batch = match id {
            0 => data,
            IDEMPOTENT => data.by(id, epoch, sequence),
            _ if model.open_from(id).is_none() || rng.u8(..3) == 0 => {
                data.by(id, epoch, sequence).transactional()
            }
            _ => {
                let mut end = Batch::of_value(vec![0; 6]);
                end.records[0].key = Some(vec![0, 0, 0, rng.u8(..2)]);
                end.flags = TRANSACTIONAL | CONTROL;
                end.by(id, epoch + i16::from(id == BUMPS_EPOCH), -1)
            }
        };
        let batch = batch.placed(offset, self.epoch);
        self.model.batches.push(batch.clone());
        batch
    }

    fn truncate(&mut self, log: &Log, offset: i64) -> Outcome {
        let Offsets { log_start, log_end, .. } = log.become_follower(self.epoch)?;
        if offset >= log_end {
            return Ok(());
        }
        let model = &mut self.model;
        let kept = model.batches.iter().map(Batch::next_offset).rfind(|end| *end <= offset);
        let is_start_inside = |it: &Batch| it.base_offset < log_start && it.next_offset() > offset;
        if offset < log_start || model.batches.iter().any(is_start_inside) {
            let start = offset.min(log_start);
            model.empty_at = vec![0, start];
            log.truncate(self.epoch, offset)?;
            self.promise(|model| *model = Model::empty_at(start));
        } else {
            let end = kept.unwrap_or(0).max(log_start);
            (model.acked_end, model.synced_end) = (end, model.synced_end.min(end));
            assert_eq!(log.truncate(self.epoch, offset)?.log_end, end);
            self.promise(|model| model.batches.retain(|batch| batch.next_offset() <= end));
        }
        Ok(())
    }
}
