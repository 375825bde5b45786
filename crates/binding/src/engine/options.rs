//! Settings as JavaScript gives them. Sizes and times are numbers, which `as` clamps to their
//! type; a negative one means "none", as in Kafka.

use klamm_engine::EngineConfig;
use klamm_log::{Compression, Faults, LogConfig, TimestampType};
use klamm_net::{NetworkConfig, QueueLimits, SocketOptions};
use napi::{Error, Result};
use napi_derive::napi;

use super::limits::LimitOptions;

#[napi(object, object_to_js = false)]
pub struct EngineOptions {
    pub data_dir: String,
    pub node_id: i32,
    pub producer_id_expiration_ms: f64,
    pub max_producers: u32,
    pub max_total_producers: u32,
    pub io_threads: u32,
    pub cleaner_threads: u32,
    pub network_threads: u32,
    pub queued_max_requests: u32,
    pub queued_max_request_bytes: f64,
    /// Of a response from another broker.
    pub max_response_bytes: f64,
    pub limits: LimitOptions,
    pub listen_backlog: i32,
    pub send_buffer_bytes: i32,
    pub receive_buffer_bytes: i32,
    /// Routes file access through a layer that `setDiskFaults` controls.
    pub faulty_disk: bool,
    /// Nothing is synced then.
    pub is_folder_temporary: Option<bool>,
}

#[napi(object, object_to_js = false)]
pub struct LogOptions {
    pub segment_bytes: f64,
    pub segment_ms: f64,
    pub segment_jitter_ms: f64,
    pub segment_index_bytes: f64,
    pub index_interval_bytes: u32,
    pub max_message_bytes: u32,
    pub max_decompressed_record_bytes: i32,
    pub max_decompressed_batch_bytes: u32,
    pub flush_messages: f64,
    /// A value of `compression.type`.
    pub compression: String,
    pub gzip_level: i32,
    pub zstd_level: i32,
    pub log_append_time: bool,
    pub timestamp_before_max_ms: f64,
    pub timestamp_after_max_ms: f64,
    pub compact: bool,
    pub delete: bool,
    pub retention_ms: f64,
    pub retention_bytes: f64,
    pub delete_retention_ms: f64,
    pub min_compaction_lag_ms: f64,
    pub max_compaction_lag_ms: f64,
    pub min_cleanable_dirty_ratio: f64,
}

#[napi(object, object_to_js = false)]
pub struct DiskFaults {
    pub write_delay_ms: Option<u32>,
    pub read_delay_ms: Option<u32>,
    pub sync_delay_ms: Option<u32>,
    pub fail_syncs: Option<bool>,
    pub free_bytes: Option<u32>,
}

impl TryFrom<EngineOptions> for EngineConfig {
    type Error = Error;

    fn try_from(options: EngineOptions) -> Result<Self> {
        let max_bytes = options.queued_max_request_bytes;
        Ok(Self {
            data_dir: options.data_dir.into(),
            node_id: options.node_id,
            producer_id_expiration_ms: options.producer_id_expiration_ms as i64,
            max_producers: options.max_producers as usize,
            max_total_producers: options.max_total_producers as usize,
            io_threads: options.io_threads as usize,
            cleaner_threads: options.cleaner_threads as usize,
            queue: QueueLimits {
                max_requests: options.queued_max_requests as usize,
                max_bytes: if max_bytes > 0.0 { max_bytes as usize } else { usize::MAX },
            },
            network: NetworkConfig {
                processors_per_listener: options.network_threads as usize,
                limits: options.limits.try_into()?,
            },
            max_response_bytes: options.max_response_bytes as usize,
            sockets: SocketOptions {
                backlog: options.listen_backlog,
                send_buffer_bytes: options.send_buffer_bytes.try_into().ok(),
                receive_buffer_bytes: options.receive_buffer_bytes.try_into().ok(),
            },
        })
    }
}

impl TryFrom<LogOptions> for LogConfig {
    type Error = Error;

    fn try_from(options: LogOptions) -> Result<Self> {
        Ok(Self {
            segment_bytes: options.segment_bytes as u64,
            segment_ms: options.segment_ms as i64,
            segment_jitter_ms: options.segment_jitter_ms as i64,
            segment_index_bytes: options.segment_index_bytes as u64,
            index_interval_bytes: options.index_interval_bytes,
            max_message_bytes: options.max_message_bytes,
            max_decompressed_record_bytes: options.max_decompressed_record_bytes,
            max_decompressed_batch_bytes: options.max_decompressed_batch_bytes.into(),
            flush_messages: options.flush_messages as u64,
            compression: match options.compression.as_str() {
                "producer" => None,
                "uncompressed" => Some(Compression::None),
                "gzip" => Some(Compression::Gzip),
                "snappy" => Some(Compression::Snappy),
                "lz4" => Some(Compression::Lz4),
                "zstd" => Some(Compression::Zstd),
                other => return Err(Error::from_reason(format!("{other} is no compression.type"))),
            },
            gzip_level: options.gzip_level,
            zstd_level: options.zstd_level,
            timestamp_type: if options.log_append_time {
                TimestampType::LogAppendTime
            } else {
                TimestampType::CreateTime
            },
            timestamp_before_max_ms: options.timestamp_before_max_ms as i64,
            timestamp_after_max_ms: options.timestamp_after_max_ms as i64,
            compact: options.compact,
            delete: options.delete,
            retention_ms: options.retention_ms as i64,
            retention_bytes: options.retention_bytes as i64,
            delete_retention_ms: options.delete_retention_ms as i64,
            min_compaction_lag_ms: options.min_compaction_lag_ms as i64,
            max_compaction_lag_ms: options.max_compaction_lag_ms as i64,
            min_cleanable_dirty_ratio: options.min_cleanable_dirty_ratio,
        })
    }
}

impl From<DiskFaults> for Faults {
    fn from(faults: DiskFaults) -> Self {
        Self {
            write_delay_ms: faults.write_delay_ms.unwrap_or(0).into(),
            read_delay_ms: faults.read_delay_ms.unwrap_or(0).into(),
            sync_delay_ms: faults.sync_delay_ms.unwrap_or(0).into(),
            fail_syncs: faults.fail_syncs.unwrap_or(false),
            free_bytes: faults.free_bytes.map(u64::from),
        }
    }
}
