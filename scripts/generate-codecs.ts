// Writes ts/protocol/generated from the committed description of the protocol.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import { DESCRIPTION_PATH, type Description } from './codegen/description.js'
import { emitFiles } from './codegen/emit-files.js'
import { withOwnFields } from './codegen/own-fields.js'

/** The description has every API of Kafka. Only these get a codec, to keep the package small. */
const APIS = [
  'AddOffsetsToTxn',
  'AddPartitionsToTxn',
  'AlterClientQuotas',
  'AlterConfigs',
  'AlterPartitionReassignments',
  'AlterUserScramCredentials',
  'ApiVersions',
  'ConsumerGroupDescribe',
  'ConsumerGroupHeartbeat',
  'CreateAcls',
  'CreatePartitions',
  'CreateTopics',
  'DeleteAcls',
  'DeleteGroups',
  'DeleteRecords',
  'DeleteTopics',
  'DescribeAcls',
  'DescribeClientQuotas',
  'DescribeCluster',
  'DescribeConfigs',
  'DescribeGroups',
  'DescribeLogDirs',
  'DescribeProducers',
  'DescribeTopicPartitions',
  'DescribeTransactions',
  'DescribeUserScramCredentials',
  'ElectLeaders',
  'EndTxn',
  'Fetch',
  'FindCoordinator',
  'Heartbeat',
  'IncrementalAlterConfigs',
  'InitProducerId',
  'JoinGroup',
  'LeaveGroup',
  'ListConfigResources',
  'ListGroups',
  'ListOffsets',
  'ListPartitionReassignments',
  'ListTransactions',
  'Metadata',
  'OffsetCommit',
  'OffsetDelete',
  'OffsetFetch',
  'OffsetForLeaderEpoch',
  'Produce',
  'SaslAuthenticate',
  'SaslHandshake',
  'SyncGroup',
  'TxnOffsetCommit',
  'UnregisterBroker',
  'WriteTxnMarkers',
]

const OUTPUT_DIR = 'ts/protocol/generated'

const description: Description = JSON.parse(readFileSync(DESCRIPTION_PATH, 'utf8'))
const files = emitFiles(withOwnFields(description), APIS)

mkdirSync(OUTPUT_DIR, { recursive: true })
for (const name of readdirSync(OUTPUT_DIR)) {
  if (!files.has(name)) rmSync(join(OUTPUT_DIR, name))
}
for (const [name, source] of files) {
  const path = join(OUTPUT_DIR, name)
  // An unchanged file keeps its time, so that watchers and editors have nothing to do.
  if (!existsSync(path) || readFileSync(path, 'utf8') !== source) writeFileSync(path, source)
}
