/// A batch's codec. The discriminants are Kafka's codec ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    None = 0,
    Gzip = 1,
    Snappy = 2,
    Lz4 = 3,
    Zstd = 4,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TimestampType {
    CreateTime,
    LogAppendTime,
}

/// The topic settings that a log obeys, under Kafka's names. `Default` gives Kafka's defaults.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LogConfig {
    pub segment_bytes: u64,
    pub segment_ms: i64,
    pub segment_jitter_ms: i64,
    pub segment_index_bytes: u64,
    pub index_interval_bytes: u32,
    pub max_message_bytes: u32,
    /// `max.decompressed.message.bytes`: of one record in a compressed batch.
    pub max_decompressed_record_bytes: i32,
    /// `klamm.batch.max.decompressed.bytes`: of a producer's batch. Stored ones are not held to it.
    pub max_decompressed_batch_bytes: u64,
    pub flush_messages: u64,
    /// `None` keeps the producer's codec.
    pub compression: Option<Compression>,
    /// -1 is zlib's default level.
    pub gzip_level: i32,
    pub zstd_level: i32,
    pub timestamp_type: TimestampType,
    pub timestamp_before_max_ms: i64,
    pub timestamp_after_max_ms: i64,
    /// Whether `cleanup.policy` includes `compact`, so that every record needs a key.
    pub compact: bool,
    /// Whether `cleanup.policy` includes `delete`, so that the two retention limits apply.
    pub delete: bool,
    /// Negative for no limit.
    pub retention_ms: i64,
    /// Negative for no limit.
    pub retention_bytes: i64,
    pub delete_retention_ms: i64,
    pub min_compaction_lag_ms: i64,
    pub max_compaction_lag_ms: i64,
    pub min_cleanable_dirty_ratio: f64,
}

impl Default for LogConfig {
    fn default() -> Self {
        const HOUR_MS: i64 = 60 * 60 * 1000;
        Self {
            segment_bytes: 1 << 30,
            segment_ms: 7 * 24 * HOUR_MS,
            segment_jitter_ms: 0,
            segment_index_bytes: 10 << 20,
            index_interval_bytes: 4096,
            max_message_bytes: (1 << 20) + 12,
            max_decompressed_record_bytes: i32::MAX - 8,
            max_decompressed_batch_bytes: u64::MAX,
            flush_messages: i64::MAX as u64,
            compression: None,
            gzip_level: -1,
            zstd_level: 3,
            timestamp_type: TimestampType::CreateTime,
            timestamp_before_max_ms: i64::MAX,
            timestamp_after_max_ms: HOUR_MS,
            compact: false,
            delete: true,
            retention_ms: 7 * 24 * HOUR_MS,
            retention_bytes: -1,
            delete_retention_ms: 24 * HOUR_MS,
            min_compaction_lag_ms: 0,
            max_compaction_lag_ms: i64::MAX,
            min_cleanable_dirty_ratio: 0.5,
        }
    }
}
