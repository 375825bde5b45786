//! Who may write to a log: its leader's producers, or its fetcher, and only in one epoch.

use super::state::State;
use super::{Log, Offsets};
use crate::error::{LogError, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Leader,
    Follower,
}

impl State {
    pub(super) fn check_epoch(&self, epoch: i32) -> Result<()> {
        match self.leader_epoch {
            None => Err(LogError::NotLeader),
            Some(current) if epoch < current => Err(LogError::FencedLeaderEpoch { epoch, current }),
            Some(current) if epoch > current => {
                Err(LogError::UnknownLeaderEpoch { epoch, current })
            }
            Some(_) => Ok(()),
        }
    }

    pub(super) fn check_leader(&self, epoch: i32) -> Result<()> {
        self.check_epoch(epoch)?;
        if self.role == Role::Leader { Ok(()) } else { Err(LogError::NotLeader) }
    }

    pub(super) fn check_follower(&self, epoch: i32) -> Result<()> {
        self.check_epoch(epoch)?;
        if self.role == Role::Follower { Ok(()) } else { Err(LogError::NotFollower) }
    }
}

impl Log {
    /// Waits for an append in progress, starts the epoch at the log end, and fences older ones.
    ///
    /// It writes nothing. Recovery finds an epoch with records in their headers, and one without
    /// records would be replaced by the next election anyway.
    pub fn become_leader(&self, leader_epoch: i32) -> Result<Offsets> {
        self.take_role(Role::Leader, leader_epoch)
    }

    /// Waits for an append in progress, and fences older epochs, a leader's appends and its reads.
    pub fn become_follower(&self, leader_epoch: i32) -> Result<Offsets> {
        self.take_role(Role::Follower, leader_epoch)
    }

    fn take_role(&self, role: Role, leader_epoch: i32) -> Result<Offsets> {
        let _appender = self.appender.lock();
        let mut state = self.live_state()?;
        let Offsets { log_end, last_epoch, .. } = state.offsets;
        let current = state.leader_epoch.unwrap_or(0).max(last_epoch);
        if leader_epoch < current {
            return Err(LogError::FencedLeaderEpoch { epoch: leader_epoch, current });
        }
        (state.role, state.leader_epoch) = (role, Some(leader_epoch));
        match role {
            Role::Leader => state.epochs.assign(leader_epoch, log_end),
            Role::Follower => state.epochs.forget_from(log_end),
        }
        Ok(state.offsets)
    }
}
