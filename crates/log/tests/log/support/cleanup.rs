use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use super::*;

pub(crate) const DELETE_HORIZON: i16 = 0x40;
pub(crate) const ROOMY: CompactOptions = CompactOptions { map_bytes: 1 << 20 };

/// A record's offset, key and value.
pub(crate) type Entry = (i64, String, Option<String>);

pub(crate) fn compacted() -> LogConfig {
    LogConfig { compact: true, delete: false, ..small_segments() }
}

impl Batch {
    /// Records written as `key=value`, or as `key` for a tombstone, with spaces between them.
    pub(crate) fn keyed(records: &str) -> Self {
        let mut batch = Self::numbered(0, records.split(' ').count() as i64);
        for (record, text) in batch.records.iter_mut().zip(records.split(' ')) {
            let (key, value) = text.split_once('=').unwrap_or((text, ""));
            (record.key, record.value) = (Some(key.into()), value.into());
            record.is_tombstone = key == text;
        }
        batch
    }

    pub(crate) fn at(mut self, timestamp_ms: i64) -> Self {
        self.records.iter_mut().for_each(|record| record.timestamp_ms = timestamp_ms);
        self
    }

    pub(crate) fn next_offset(&self) -> i64 {
        self.base_offset + i64::from(self.last_offset_delta) + 1
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry> {
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        self.records.iter().map(move |record| {
            let value = (!record.is_tombstone).then(|| text(&record.value));
            let key = text(record.key.as_deref().unwrap_or_default());
            (self.base_offset + record.offset_delta, key, value)
        })
    }
}

impl Node {
    /// Raises the high watermark to the log end.
    pub(crate) fn commit(&self) {
        self.log.set_high_watermark(EPOCH, i64::MAX);
    }

    pub(crate) fn write(&self, records: &str) {
        self.append(&Batch::keyed(records));
        self.commit();
    }

    /// Starts a segment with these records.
    pub(crate) fn roll_with(&self, records: &str) {
        let segment_bytes = Batch::keyed(records).encode().len() as u64;
        self.log.set_config(LogConfig { segment_bytes, ..self.config });
        self.write(records);
        self.log.set_config(self.config);
    }

    pub(crate) fn configure(&mut self, config: LogConfig) {
        self.config = config;
        self.log.set_config(config);
    }

    pub(crate) fn compact(&self) -> Compacted {
        self.log.compact(ROOMY, &AtomicBool::new(false)).unwrap()
    }

    pub(crate) fn restart_without_checkpoint(&mut self) {
        self.dir.close(BROKER_EPOCH).unwrap();
        self.disk.remove(&file("klamm.checkpoint")).unwrap();
        self.kill_and_restart();
    }

    pub(crate) fn restart_without_indexes(&mut self) {
        self.dir.close(BROKER_EPOCH).unwrap();
        self.remove_indexes();
        self.kill_and_restart();
    }

    /// With the segments alone.
    pub(crate) fn restart_without_caches(&mut self) {
        self.dir.close(BROKER_EPOCH).unwrap();
        self.remove_indexes();
        let _none_before_the_first_append = self.disk.remove(&file("klamm.checkpoint"));
        self.kill_and_restart();
    }

    /// What a `read_committed` consumer gets from an offset on.
    pub(crate) fn committed_entries(&self, offset: i64) -> Vec<Entry> {
        let batches = read_committed(&self.log, offset);
        batches.iter().flat_map(Batch::entries).filter(|entry| entry.0 >= offset).collect()
    }

    /// The records from the log start on.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let (batches, log_start) = (self.batches(), self.log.offsets().log_start);
        batches.iter().flat_map(Batch::entries).filter(|entry| entry.0 >= log_start).collect()
    }

    /// The records as `offset:key=value`.
    pub(crate) fn text(&self) -> String {
        let show = |(offset, key, value): Entry| match value {
            Some(value) => format!("{offset}:{key}={value}"),
            None => format!("{offset}:{key}"),
        };
        self.entries().into_iter().map(show).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn base_offsets(&self) -> Vec<i64> {
        let parse = |path: &PathBuf| path.file_stem().unwrap().to_str().unwrap().parse().unwrap();
        self.files_ending(".log").iter().map(parse).collect()
    }

    /// Checks that the folder has the log's segments, and no draft or file of any other.
    #[track_caller]
    pub(crate) fn assert_tidy(&self) {
        assert_eq!(self.log.size_bytes(), self.segment_bytes().len() as u64);
        assert_eq!(self.files_ending(".cleaned"), Vec::<PathBuf>::new());
        let segments = self.files_ending(".log");
        for index in self.files_ending("index") {
            assert!(segments.contains(&index.with_extension("log")), "{index:?} is left");
        }
    }
}

/// What a consumer of the records ends up with.
pub(crate) fn last_values(entries: &[Entry]) -> BTreeMap<String, String> {
    let last: BTreeMap<_, _> = entries.iter().map(|(_, key, value)| (key, value)).collect();
    last.into_iter().filter_map(|(key, value)| Some((key.clone(), value.clone()?))).collect()
}

/// Reads as KafkaJS does: each time from the offset after the last record that it was given.
pub(crate) fn consume_by_records(log: &Log, max_bytes: u32) -> Result<Vec<Entry>, LogError> {
    let (mut entries, mut offset) = (Vec::<Entry>::new(), log.offsets().log_start);
    loop {
        let isolation = Isolation::HighWatermark;
        let read = log.read(ReadOptions { isolation, max_bytes, ..from_offset(offset) })?;
        let batches = Batch::decode_all(&bytes_of(&read));
        entries.extend(batches.iter().flat_map(Batch::entries).filter(|it| it.0 >= offset));
        match entries.last() {
            Some(last) if last.0 >= offset => offset = last.0 + 1,
            _ => return Ok(entries),
        }
    }
}
