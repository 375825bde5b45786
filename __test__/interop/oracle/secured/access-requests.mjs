// For each API, by name, a function from the world and a version to the requests that every user
// sends. Where one is allowed it fails later on, or changes nothing that another would notice.

import { aclFilter, allow } from '../../../support/acls.mjs'
import { buildBatch } from '../../../support/batches.mjs'
import { addPartitionsRequest, transactionalBatch } from '../../../support/transactions.mjs'
import { BROKER, TOPIC } from '../cases/admin/steps.mjs'
import { fetchTopic, LATEST, recordsAt, topicData } from '../requests.mjs'

const GROUPS = ['open-group', 'open-missing', 'secret-group', 'secret-missing']
const CONSUMER_GROUPS = ['open-consumers', 'open-consumers-of-secret', 'secret-consumers']
const TRANSACTIONAL_IDS = ['open-writer', 'open-missing', 'secret-writer', 'secret-missing']
const STRANGE_PRODUCER = { producerId: 987_654n, producerEpoch: 0 }
const STRANGE_MEMBER = { memberId: 'stranger', generationId: 5 }
/** The first has a record. The topics that exist lack the second. */
const PARTITIONS = [0, 9]
const WRITTEN_PARTITIONS = [1, 9]
const timeoutMs = 30_000

const indexed = (fields, indexes = PARTITIONS) =>
  indexes.map((partitionIndex) => ({ partitionIndex, ...fields }))
/** Fits every API and version, whatever it calls a topic's name. */
const each = (topics, fields) =>
  topics.map(({ name, id }) => ({ name, topic: name, topicId: id, ...fields }))
const forGroups = (fields) => GROUPS.map((groupId) => ({ groupId, ...fields }))
const strangers = (fields) =>
  TRANSACTIONAL_IDS.map((transactionalId) => ({ transactionalId, ...STRANGE_PRODUCER, ...fields }))
const configResources = ({ topics }, fields) => [
  ...topics.map(({ name }) => ({ resourceType: TOPIC, resourceName: name, ...fields })),
  { resourceType: BROKER, resourceName: '1', ...fields },
]
const alterConfigs = (world) => [{ resources: configResources(world), validateOnly: true }]
const offsetsOf = ({ topics }) => each(topics, { partitions: indexed({ committedOffset: 1 }) })

const RECORDS = {
  Produce({ topics }) {
    const request = (records, transactionalId) => {
      const partitions = WRITTEN_PARTITIONS.map((index) => ({ index, records }))
      const data = topics.map((topic) => topicData(topic, partitions))
      return { acks: -1, timeoutMs, transactionalId, topicData: data }
    }
    const plain = buildBatch({ records: recordsAt(1) })
    const transactional = transactionalBatch(STRANGE_PRODUCER, ['value'])
    return [
      request(plain, null),
      request(plain, 'secret-writer'),
      ...TRANSACTIONAL_IDS.map((id) => request(transactional, id)),
    ]
  },
  Fetch({ topics }, version) {
    const partitions = PARTITIONS.map((partition) => ({ partition }))
    const request = { topics: topics.map((topic) => fetchTopic(topic, partitions)) }
    const replica = version < 15 ? { replicaId: 2 } : { replicaState: { replicaId: 2 } }
    return [request, { ...request, ...replica }]
  },
  ListOffsets: ({ topics }) =>
    [-1, 2].map((replicaId) => ({
      replicaId,
      timeoutMs,
      topics: each(topics, { partitions: indexed({ timestamp: LATEST }) }),
    })),
  OffsetForLeaderEpoch: ({ topics }) => [
    { topics: each(topics, { partitions: PARTITIONS.map((partition) => ({ partition })) }) },
  ],
  DeleteRecords: ({ topics }) => [
    { timeoutMs, topics: each(topics, { partitions: indexed({ offset: 0 }) }) },
  ],
  DescribeProducers: ({ topics }) => [{ topics: each(topics, { partitionIndexes: PARTITIONS }) }],
}

const TOPICS = {
  Metadata({ open, secret, topics }, version) {
    const shown = {
      includeClusterAuthorizedOperations: true,
      includeTopicAuthorizedOperations: true,
    }
    // These pass the check for creation, and then cannot be created.
    const illegal = [{ name: 'open-a b' }, { name: 'secret-a b' }]
    const named = (list) => list.map(({ name }) => ({ name }))
    const byName = { ...shown, allowAutoTopicCreation: false, topics: named(topics) }
    const byId = { ...byName, topics: topics.map(({ id }) => ({ name: null, topicId: id })) }
    return [
      { ...shown, topics: version === 0 ? [] : null },
      { ...shown, topics: named([open, secret, ...illegal]) },
      ...(version >= 4 ? [byName] : []),
      ...(version >= 12 ? [byId] : []),
    ]
  },
  DescribeTopicPartitions: ({ topics }) => [
    { topics: each(topics) },
    { topics: [] },
    { topics: [], responsePartitionLimit: 2 },
    { topics: each(topics), responsePartitionLimit: 1 },
  ],
  CreateTopics({ topics }) {
    const asked = each(topics, { numPartitions: 1, replicationFactor: 1 })
    return [asked, [...asked, ...asked]].map((list) => ({
      timeoutMs,
      validateOnly: true,
      topics: list,
    }))
  },
  CreatePartitions({ topics }) {
    const asked = each(topics, { count: 3, assignments: null })
    return [asked, [...asked, ...asked]].map((list) => ({
      timeoutMs,
      validateOnly: true,
      topics: list,
    }))
  },
  DeleteTopics: (world, version) =>
    (version < 6 ? ['name'] : ['name', 'id']).map((key) => async () => {
      const topics = [await world.doomedTopic(), ...world.topics.slice(1)]
      const states = topics.map(({ name, id }) =>
        key === 'name' ? { name } : { name: null, topicId: id },
      )
      return { timeoutMs, topicNames: topics.map(({ name }) => name), topics: states }
    }),
  DescribeConfigs: (world) => [
    { resources: configResources(world, { configurationKeys: ['cleanup.policy', 'broker.rack'] }) },
  ],
  AlterConfigs: alterConfigs,
  IncrementalAlterConfigs: alterConfigs,
  ListConfigResources: () => [{ resourceTypes: [TOPIC, BROKER] }],
}

const GROUP_REQUESTS = {
  FindCoordinator: (_, version) =>
    [GROUPS, TRANSACTIONAL_IDS]
      .slice(0, version + 1)
      .flatMap((keys, keyType) =>
        version < 4 ? keys.map((key) => ({ key, keyType })) : { coordinatorKeys: keys, keyType },
      ),
  JoinGroup: () =>
    forGroups({
      ...STRANGE_MEMBER,
      sessionTimeoutMs: 10_000,
      protocolType: 'test',
      protocols: [{ name: 'test', metadata: Buffer.alloc(0) }],
    }),
  SyncGroup: () => forGroups(STRANGE_MEMBER),
  Heartbeat: () => forGroups(STRANGE_MEMBER),
  LeaveGroup: () => forGroups({ ...STRANGE_MEMBER, members: [STRANGE_MEMBER] }),
  ConsumerGroupHeartbeat: ({ topics }) =>
    ['open-consumers', 'secret-consumers', 'secret-missing'].flatMap((groupId) =>
      [null, ...topics.slice(1).map(({ name }) => ['open-topic', name])].map((names) => ({
        groupId,
        memberId: 'stranger',
        memberEpoch: 5,
        subscribedTopicNames: names,
      })),
    ),
  OffsetCommit: (world) =>
    forGroups({ topics: offsetsOf(world) }).filter(({ groupId }) => groupId !== 'open-missing'),
  OffsetFetch: ({ topics }, version) =>
    [each(topics, { partitionIndexes: PARTITIONS }), ...(version >= 2 ? [null] : [])].flatMap(
      (asked) =>
        version < 8 ? forGroups({ topics: asked }) : { groups: forGroups({ topics: asked }) },
    ),
  OffsetDelete: ({ topics }) =>
    forGroups({ topics: each(topics, { partitions: indexed({}, WRITTEN_PARTITIONS) }) }),
  DescribeGroups: () => [{ groups: GROUPS, includeAuthorizedOperations: true }],
  ConsumerGroupDescribe: () => [
    { groupIds: [...CONSUMER_GROUPS, ...GROUPS], includeAuthorizedOperations: true },
  ],
  ListGroups: () => [{}],
  DeleteGroups: () => [{ groupsNames: [...CONSUMER_GROUPS, ...GROUPS.slice(1)] }],
}

const TRANSACTIONS = {
  InitProducerId: () =>
    [null, ...TRANSACTIONAL_IDS].map((transactionalId) => ({
      transactionalId,
      transactionTimeoutMs: 2 ** 31 - 1,
    })),
  AddPartitionsToTxn: ({ open, topics }) =>
    [[open], topics].flatMap((asked) =>
      strangers().map((identity) =>
        addPartitionsRequest(identity, each(asked, { partitions: [0] })),
      ),
    ),
  AddOffsetsToTxn: () =>
    ['open-group', 'secret-group'].flatMap((groupId) => strangers({ groupId })),
  TxnOffsetCommit: (world) =>
    ['open-group', 'secret-group'].flatMap((groupId) =>
      strangers({ groupId, topics: offsetsOf(world) }),
    ),
  EndTxn: () => strangers(),
  WriteTxnMarkers: ({ topics }) => [
    { markers: [{ ...STRANGE_PRODUCER, topics: each(topics, { partitionIndexes: [9] }) }] },
  ],
  DescribeTransactions: () => [{ transactionalIds: TRANSACTIONAL_IDS }],
  ListTransactions: () => [{}],
}

const CLUSTER = {
  DescribeCluster: () => [{ includeClusterAuthorizedOperations: true }],
  DescribeLogDirs: ({ topics }) => [{ topics: each(topics, { partitions: [0] }) }],
  ElectLeaders: ({ topics }) => [
    { timeoutMs, topicPartitions: each(topics, { partitions: PARTITIONS }) },
    { timeoutMs, topicPartitions: null },
  ],
  AlterPartitionReassignments: ({ topics }) => [
    { timeoutMs, topics: each(topics, { partitions: indexed({ replicas: null }) }) },
  ],
  ListPartitionReassignments: ({ topics }) => [
    { timeoutMs, topics: each(topics, { partitionIndexes: PARTITIONS }) },
    { timeoutMs, topics: null },
  ],
  UnregisterBroker: () => [{ brokerId: 7 }],
  CreateAcls: () => [{ creations: [allow('other', 'READ', 'TOPIC', 'other')] }],
  DeleteAcls: () => [{ filters: [aclFilter({ principalFilter: 'User:missing' })] }],
  DescribeAcls: () => [aclFilter({ principalFilter: 'User:TOPIC.READ' })],
  DescribeClientQuotas: () => [{ components: [] }],
  AlterClientQuotas: () => [
    {
      validateOnly: true,
      entries: [
        {
          entity: [{ entityType: 'user', entityName: 'other' }],
          ops: [{ key: 'producer_byte_rate', value: 1000 }],
        },
      ],
    },
  ],
  // Kafka never answers a denied request whose list is null.
  DescribeUserScramCredentials: () => [{ users: [] }, { users: [{ name: 'missing' }] }],
  AlterUserScramCredentials: () => [{ deletions: [{ name: 'missing', mechanism: 1 }] }],
}

/** A request may be a function, which is called just before it is sent. */
export const ACCESS_REQUESTS = {
  ...RECORDS,
  ...TOPICS,
  ...GROUP_REQUESTS,
  ...TRANSACTIONS,
  ...CLUSTER,
}
