import type { LogOptions } from '#addon'
import type { TopicConfig } from '../config/topic-config.js'

/** A topic's partitions share its config, and reading one parses every setting. */
const optionsByConfig = new WeakMap<TopicConfig, LogOptions>()

export function logOptions(config: TopicConfig): LogOptions {
  const options = optionsByConfig.get(config) ?? {
    segmentBytes: config.get('segment.bytes'),
    segmentMs: config.get('segment.ms'),
    segmentJitterMs: config.get('segment.jitter.ms'),
    segmentIndexBytes: config.get('segment.index.bytes'),
    indexIntervalBytes: config.get('index.interval.bytes'),
    maxMessageBytes: config.get('max.message.bytes'),
    maxDecompressedRecordBytes: config.get('max.decompressed.message.bytes'),
    maxDecompressedBatchBytes: config.broker.get('klamm.batch.max.decompressed.bytes'),
    flushMessages: config.get('flush.messages'),
    compression: config.get('compression.type'),
    gzipLevel: config.get('compression.gzip.level'),
    zstdLevel: config.get('compression.zstd.level'),
    logAppendTime: config.get('message.timestamp.type') === 'LogAppendTime',
    timestampBeforeMaxMs: config.get('message.timestamp.before.max.ms'),
    timestampAfterMaxMs: config.get('message.timestamp.after.max.ms'),
    compact: config.get('cleanup.policy').includes('compact'),
    delete: config.get('cleanup.policy').includes('delete'),
    retentionMs: config.get('retention.ms'),
    retentionBytes: config.get('retention.bytes'),
    deleteRetentionMs: config.get('delete.retention.ms'),
    minCompactionLagMs: config.get('min.compaction.lag.ms'),
    maxCompactionLagMs: config.get('max.compaction.lag.ms'),
    minCleanableDirtyRatio: config.get('min.cleanable.dirty.ratio'),
  }
  optionsByConfig.set(config, options)
  return options
}
