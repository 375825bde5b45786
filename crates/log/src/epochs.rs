use serde::{Deserialize, Serialize};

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
        self.0.pop_if(|start| start.offset >= log_end);
        if self.latest() != Some(epoch) {
            self.0.push(EpochStart { epoch, offset: log_end });
        }
    }

    pub(crate) fn epoch_of(&self, offset: i64) -> Option<i32> {
        let started = self.0.partition_point(|start| start.offset <= offset);
        self.0[..started].last().map(|start| start.epoch)
    }

    /// The largest epoch at or below the given one, and the offset at which it ends (KIP-279).
    pub(crate) fn end_of(&self, epoch: i32, log_end: i64) -> Option<(i32, i64)> {
        if epoch == -1 {
            return None;
        }
        if self.latest() == Some(epoch) {
            return Some((epoch, log_end));
        }
        let (earlier, later) = self.0.split_at(self.0.partition_point(|s| s.epoch <= epoch));
        Some((earlier.last().map_or(epoch, |start| start.epoch), later.first()?.offset))
    }
}
