use serde::{Deserialize, Serialize};

use crate::batch::Header;

/// The offset at which each leader epoch starts (KIP-101). Epochs and offsets both ascend.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub(crate) struct LeaderEpochs(Vec<EpochStart>);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct EpochStart {
    epoch: i32,
    offset: i64,
}

impl LeaderEpochs {
    pub(crate) fn latest(&self) -> Option<i32> {
        self.0.last().map(|start| start.epoch)
    }

    /// The latest epoch in which a record below `log_end` was written.
    pub(crate) fn latest_written(&self, log_end: i64) -> Option<i32> {
        self.epoch_of(log_end - 1)
    }

    /// Starts an epoch at the log end, in place of one that wrote nothing. The epoch must not be
    /// older than `latest_written`.
    pub(crate) fn assign(&mut self, epoch: i32, log_end: i64) {
        self.forget_from(log_end);
        if self.latest() != Some(epoch) {
            self.0.push(EpochStart { epoch, offset: log_end });
        }
    }

    /// Drops the epochs that have no record below an offset.
    pub(crate) fn forget_from(&mut self, offset: i64) {
        while self.0.pop_if(|start| start.offset >= offset).is_some() {}
    }

    pub(crate) fn epoch_of(&self, offset: i64) -> Option<i32> {
        let started = self.0.partition_point(|start| start.offset <= offset);
        self.0[..started].last().map(|start| start.epoch)
    }

    /// Whether a stored batch names another epoch than the one in which it was written.
    pub(crate) fn contradict(&self, header: &Header) -> bool {
        self.epoch_of(header.base_offset()) != Some(header.leader_epoch())
    }

    /// Drops the epochs that ended at or below an offset.
    pub(crate) fn forget_below(&mut self, offset: i64) {
        let started = self.0.partition_point(|start| start.offset <= offset);
        self.0.drain(..started.saturating_sub(1));
    }

    /// The largest epoch at or below the given one, and the offset at which it ends (KIP-279).
    /// Epochs whose records are all deleted count as unknown.
    pub(crate) fn end_of(&self, epoch: i32, log_start: i64, log_end: i64) -> Option<(i32, i64)> {
        if epoch == -1 {
            return None;
        }
        if self.latest() == Some(epoch) {
            return Some((epoch, log_end));
        }
        let (earlier, later) = self.0.split_at(self.0.partition_point(|s| s.epoch <= epoch));
        let end = later.first()?.offset;
        let known = earlier.last().filter(|_| end > log_start);
        Some((known.map_or(epoch, |start| start.epoch), end.max(log_start)))
    }
}
