// Some clients ignore the advertised minimum, and others need one exact version to be in the range.

import test from 'ava'

import * as apis from '#dist/protocol/generated/apis.js'

import { startTestBroker } from '../support/broker.mjs'

/** For groups, transactions and administration. api-versions.test.mjs has the APIs that move records. */
const NEEDS = {
  'librdkafka before 2.11.1': `OffsetCommit 2, OffsetFetch 1, JoinGroup 0, SyncGroup 0, Heartbeat 0,
    LeaveGroup 0, SaslHandshake 0, SaslHandshake 1, SaslAuthenticate 0`,
  KafkaJS: `OffsetCommit 5, OffsetFetch 4, FindCoordinator 2, JoinGroup 5, SyncGroup 3, Heartbeat 3,
    LeaveGroup 3, DescribeGroups 2, ListGroups 2, DeleteGroups 1, DeleteTopics 1, DeleteRecords 1,
    DescribeConfigs 2, AlterConfigs 1, CreatePartitions 1, InitProducerId 1, AddPartitionsToTxn 1,
    AddOffsetsToTxn 1, EndTxn 1, TxnOffsetCommit 1`,
  'kafka-go': 'OffsetCommit 2, OffsetFetch 1, JoinGroup 2, SyncGroup 0, Heartbeat 0, LeaveGroup 0',
  '@platformatic/kafka': `OffsetCommit 8, OffsetFetch 8, JoinGroup 6, SyncGroup 4, Heartbeat 4,
    LeaveGroup 4, ConsumerGroupHeartbeat 0, ConsumerGroupDescribe 0, DescribeGroups 5, ListGroups 4,
    DeleteGroups 2, OffsetDelete 0, DeleteTopics 6, DeleteRecords 2, DescribeConfigs 2,
    AlterConfigs 2, IncrementalAlterConfigs 1, CreatePartitions 1, DescribeLogDirs 2`,
  // These guess a release from one marker, the newest being DescribeClientQuotas 0 for Kafka 2.6,
  // and may then send whatever that release took.
  'kafka-python and aiokafka': `Produce 8, Fetch 11, ListOffsets 5, Metadata 9, OffsetCommit 8,
    OffsetFetch 7, FindCoordinator 3, JoinGroup 7, SyncGroup 5, Heartbeat 4, LeaveGroup 4,
    DescribeGroups 5, ListGroups 4, DeleteGroups 2, OffsetDelete 0, CreateTopics 5, DeleteTopics 4,
    DeleteRecords 2, CreatePartitions 2, OffsetForLeaderEpoch 3, InitProducerId 3,
    AddPartitionsToTxn 1, AddOffsetsToTxn 1, EndTxn 1, TxnOffsetCommit 3, DescribeAcls 2,
    CreateAcls 2, DeleteAcls 2, DescribeConfigs 3, AlterConfigs 1, IncrementalAlterConfigs 1,
    DescribeLogDirs 2, ElectLeaders 2, AlterPartitionReassignments 0, ListPartitionReassignments 0,
    SaslHandshake 1, SaslAuthenticate 2, DescribeClientQuotas 0, AlterClientQuotas 0`,
}

test('the advertised ranges have the versions that clients need', async (t) => {
  const client = await (await startTestBroker(t)).connect()
  const { apiKeys } = await client.send(apis.ApiVersionsApi, 0)
  const isAdvertised = (need) => {
    const [name, version] = need.split(' ')
    const range = apiKeys.find(({ apiKey }) => apiKey === apis[`${name}Api`].key)
    return range?.minVersion <= Number(version) && Number(version) <= range.maxVersion
  }
  for (const [name, needs] of Object.entries(NEEDS)) {
    t.deepEqual(
      needs.split(/,\s+/).filter((need) => !isAdvertised(need)),
      [],
      name,
    )
  }
})
