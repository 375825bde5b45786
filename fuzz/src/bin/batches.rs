//! A record batch, as a producer or a leader sends it. The first byte chooses the topic's settings.
//! Whatever the log takes, it must be able to serve, search, compact and recover.

#![no_main]

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use klamm_log::*;
use tempfile::TempDir;

const EPOCH: i32 = 0;
const LENGTH_AT: usize = 8;
const CRC_AT: usize = 17;
const HEADER_BYTES: usize = 61;
const CODECS: [Option<Compression>; 4] =
    [None, Some(Compression::None), Some(Compression::Lz4), Some(Compression::Snappy)];

struct Subject {
    dir: Arc<LogDir>,
    leader: Arc<Log>,
    follower: Arc<Log>,
    folder: TempDir,
}

thread_local! {
    /// Kept for as long as its logs are empty, since most inputs are refused.
    static EMPTY: RefCell<Option<Subject>> = const { RefCell::new(None) };
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, records @ ..] = input else { return };
    let batch = if choice & 0x80 == 0 { sealed(records) } else { records.to_vec() };
    let config = LogConfig {
        compression: CODECS[usize::from(choice & 3)],
        compact: choice & 4 != 0,
        // So that a pass of the cleaner reaches the only segment.
        max_compaction_lag_ms: 0,
        ..LogConfig::default()
    };
    let _ = decode_batch(&batch, |_, _| ControlFlow::Continue(()));

    let subject = EMPTY.take().unwrap_or_else(|| Subject::open(tempfile::tempdir().unwrap()));
    subject.leader.set_config(config);
    let options = AppendOptions { leader_epoch: EPOCH, zstd_allowed: true, verified: None };
    let is_taken = if choice & 8 == 0 {
        subject.leader.append(&batch, options).is_ok()
    } else {
        subject.follower.append_replicated(&batch, EPOCH).is_ok() && subject.ends() != [0, 0]
    };
    if is_taken {
        subject.check(config);
    } else {
        assert_eq!(subject.ends(), [0, 0]);
        EMPTY.set(Some(subject));
    }
});

/// With a true length and CRC, which a fuzzer would hardly ever find.
fn sealed(records: &[u8]) -> Vec<u8> {
    let mut batch = records.to_vec();
    if batch.len() >= HEADER_BYTES {
        let length = (batch.len() - LENGTH_AT - 4) as u32;
        batch[LENGTH_AT..][..4].copy_from_slice(&length.to_be_bytes());
        let crc = crc_fast::crc32_iscsi(&batch[CRC_AT + 4..]);
        batch[CRC_AT..][..4].copy_from_slice(&crc.to_be_bytes());
    }
    batch
}

impl Subject {
    fn open(folder: TempDir) -> Self {
        let options = LogDirOptions {
            node_id: 1,
            max_open_files: 8,
            producer_id_expiration_ms: 1 << 40,
            max_producers: 8,
            max_total_producers: 1000,
        };
        let dir =
            LogDir::open(Arc::new(OsFileSystem::DURABLE), Arc::default(), folder.path(), options)
                .unwrap();
        let open = |partition| {
            dir.open_log("t", partition, "AAAAAAAAAAAAAAAAAAAAAg", LogConfig::default()).unwrap()
        };
        let (leader, follower) = (open(0), open(1));
        leader.become_leader(EPOCH).unwrap();
        follower.become_follower(EPOCH).unwrap();
        Self { dir, leader, follower, folder }
    }

    fn ends(&self) -> [i64; 2] {
        [&self.leader, &self.follower].map(|log| log.offsets().log_end)
    }

    fn check(self, config: LogConfig) {
        let [end, _] = self.ends();
        if end > 0 {
            self.leader.set_high_watermark(EPOCH, end);
            let stored = self.stored_batch();
            let mut next_offset = 0;
            let count = |offset, _| {
                assert_eq!(offset, next_offset);
                next_offset += 1;
                ControlFlow::Continue(())
            };
            decode_batch(&stored, count).unwrap().expect("a whole batch");
            assert_eq!(next_offset, end);
            self.follower.append_replicated(&stored, EPOCH).unwrap();
            self.leader.offset_for_timestamp(0).unwrap();
            self.leader.offset_of_max_timestamp().unwrap();
            if config.compact {
                let options = CompactOptions { map_bytes: 1 << 16 };
                self.leader.compact(options, &AtomicBool::new(false)).unwrap();
            }
        }
        let ends = self.ends();
        let Self { dir, leader, follower, folder } = self;
        dir.abandon();
        drop((dir, leader, follower));
        assert_eq!(Self::open(folder).ends(), ends);
    }

    fn stored_batch(&self) -> Vec<u8> {
        let options = ReadOptions {
            leader_epoch: EPOCH,
            offset: 0,
            max_bytes: 1,
            min_one_batch: true,
            isolation: Isolation::HighWatermark,
        };
        let slice = self.leader.read(options).unwrap().slice.expect("the batch is served");
        let mut bytes = vec![0; slice.len() as usize];
        slice.read_at(0, &mut bytes).unwrap();
        bytes
    }
}
