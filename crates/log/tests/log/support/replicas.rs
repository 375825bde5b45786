use super::*;

impl Batch {
    /// As a leader has stored it.
    pub(crate) fn placed(self, base_offset: i64, leader_epoch: i32) -> Self {
        Self { base_offset, leader_epoch, ..self }
    }

    /// Two numbered records of producer 1, whose sequence is their offset.
    pub(crate) fn stored(offset: i64, leader_epoch: i32) -> Self {
        Self::numbered(offset, 2).by(1, 0, offset as i32).placed(offset, leader_epoch)
    }

    /// Such batches from one even offset to another, as a response holds them.
    pub(crate) fn run(offsets: std::ops::Range<i64>, leader_epoch: i32) -> Vec<u8> {
        offsets.step_by(2).flat_map(|offset| Self::stored(offset, leader_epoch).encode()).collect()
    }
}

impl Node {
    pub(crate) fn open(disk: &SimulatedDisk, config: LogConfig) -> Result<Self, LogError> {
        let faulty = Arc::new(FaultyFileSystem::new(Arc::new(disk.clone())));
        Self::open_on(disk, faulty, Arc::default(), config)
    }

    /// Follows in `EPOCH`.
    pub(crate) fn follower(config: LogConfig) -> Self {
        let node = Self::new(config);
        node.follow();
        node
    }

    pub(crate) fn follow(&self) {
        self.log.become_follower(EPOCH).unwrap();
    }

    pub(crate) fn take_over(&self) {
        self.log.become_leader(EPOCH).unwrap();
    }

    pub(crate) fn replicate(&self, records: &[u8]) -> AppendInfo {
        let info = self.log.append_replicated(records, EPOCH).unwrap();
        if info.maintenance_due {
            self.log.maintain().unwrap();
        }
        info
    }

    /// Fetches all that a leader in `EPOCH` has.
    pub(crate) fn catch_up_with(&self, leader: &Node) {
        while self.log.offsets().log_end < leader.log.offsets().log_end {
            let read = leader.log.read(from_offset(self.log.offsets().log_end)).unwrap();
            self.replicate(&bytes_of(&read));
        }
        self.commit();
    }

    /// The log start, the high watermark and the log end.
    pub(crate) fn bounds(&self) -> (i64, i64, i64) {
        let offsets = self.log.offsets();
        assert!(offsets.last_stable <= offsets.high_watermark && offsets.synced <= offsets.log_end);
        (offsets.log_start, offsets.high_watermark, offsets.log_end)
    }

    /// The offset that producer 1 gets for the batch with this sequence, or the error code.
    pub(crate) fn resend(&self, sequence: i64) -> Result<i64, i16> {
        let appended =
            self.log.append(&Batch::stored(sequence, -1).placed(0, -1).encode(), PRODUCE);
        appended.map(|info| info.base_offset).map_err(|error| error.code())
    }
}
