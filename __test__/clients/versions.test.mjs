// Some clients ignore the advertised minimum, and others need one exact version to be in the range.

import test from 'ava'

import * as apis from '#dist/protocol/generated/apis.js'

import { startTestBroker } from '../support/broker.mjs'

/** For groups and administration. api-versions.test.mjs has the APIs that move records. */
const NEEDS = {
  'librdkafka before 2.11.1':
    'OffsetCommit 2, OffsetFetch 1, JoinGroup 0, SyncGroup 0, Heartbeat 0, LeaveGroup 0',
  KafkaJS: `OffsetCommit 5, OffsetFetch 4, FindCoordinator 2, JoinGroup 5, SyncGroup 3, Heartbeat 3,
    LeaveGroup 3, DescribeGroups 2, ListGroups 2, DeleteGroups 1, DeleteTopics 1, DeleteRecords 1,
    DescribeConfigs 2, AlterConfigs 1, CreatePartitions 1`,
  'kafka-go': 'OffsetCommit 2, OffsetFetch 1, JoinGroup 2, SyncGroup 0, Heartbeat 0, LeaveGroup 0',
  '@platformatic/kafka': `OffsetCommit 8, OffsetFetch 8, JoinGroup 6, SyncGroup 4, Heartbeat 4,
    LeaveGroup 4, ConsumerGroupHeartbeat 0, ConsumerGroupDescribe 0, DescribeGroups 5, ListGroups 4,
    DeleteGroups 2, OffsetDelete 0, DeleteTopics 6, DeleteRecords 2, DescribeConfigs 2,
    AlterConfigs 2, IncrementalAlterConfigs 1, CreatePartitions 1, DescribeLogDirs 2`,
  'kafka-python, which takes Klamm for Kafka 2.4': `OffsetCommit 8, OffsetFetch 6, JoinGroup 6,
    SyncGroup 4, Heartbeat 4, LeaveGroup 4, DescribeGroups 5, ListGroups 3, DeleteGroups 2,
    OffsetDelete 0, DeleteTopics 4, DeleteRecords 1, DescribeConfigs 2, AlterConfigs 1,
    IncrementalAlterConfigs 1, CreatePartitions 1, DescribeLogDirs 1`,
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
