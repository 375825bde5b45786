// For each API: a request that would read or change something, and the least rights that it needs.
//
// `request` gets `{ topic, topicId, group, member, producer }` and the version. Without any rights
// the answer has the error `denied` and no other, or for a listing has none and `hides` that name.
// A right is an operation and a resource type, on the resource of that type which the request names.

import { encodeRequest } from '#dist/controller/runtime/envelope.js'

import { aclFilter, allow } from '../../support/acls.mjs'
import { batchOf, MIB, produceRequest } from '../../support/requests.mjs'
import { addPartitionsRequest, transactionalBatch } from '../../support/transactions.mjs'

const TOPIC_RESOURCE = 2
const BROKER_RESOURCE = 4
const GROUP_RESOURCE = 32

const on = (type) => (operation, request, more) => ({
  denied: `${type}_AUTHORIZATION_FAILED`,
  rights: [[operation, type], ...(more ?? [])],
  request,
})
const onTopic = on('TOPIC')
const onGroup = on('GROUP')
const onCluster = on('CLUSTER')
const onId = on('TRANSACTIONAL_ID')
const listing = (hides, right, request) => ({ hides, rights: [right], request })
const open = (request) => ({ rights: [], request })

const READ_TOPIC = ['READ', 'TOPIC']
const READ_GROUP = ['READ', 'GROUP']

const named = (fields) => (it) => ({ topics: [{ name: it.topic, topicId: it.topicId, ...fields }] })
const commitOf = named({ partitions: [{ committedOffset: 99 }] })

const fetchOf =
  (replicaId) =>
  ({ topic, topicId }) => ({
    replicaId,
    replicaState: { replicaId, replicaEpoch: 2 ** 40 },
    topics: [{ topic, topicId, partitions: [{ partitionMaxBytes: MIB }] }],
  })

function produceOf({ topic, topicId }, records, options) {
  const request = produceRequest(topic, records, options)
  return { ...request, topicData: [{ ...request.topicData[0], topicId }] }
}

function configCases(operation, fields) {
  const of = (resourceType, nameOf, configs) => (it) => ({
    resources: [{ resourceType, resourceName: nameOf(it), ...fields(configs) }],
  })
  return [
    onTopic(
      operation,
      of(TOPIC_RESOURCE, (it) => it.topic, 'retention.ms'),
    ),
    onGroup(
      operation,
      of(GROUP_RESOURCE, (it) => it.group, 'consumer.session.timeout.ms'),
    ),
    onCluster(
      operation,
      of(BROKER_RESOURCE, () => '', 'log.retention.ms'),
    ),
  ]
}

const alterCases = configCases('ALTER_CONFIGS', (name) => ({
  configs: [{ name, value: '99999999' }],
}))

const offsetsOf = (topicsOf) => (it) => {
  const group = { groupId: it.group, topics: topicsOf(it) }
  return { ...group, groups: [group] }
}

const findOf = (keyType, keyOf) => (it) => ({
  keyType,
  key: keyOf(it),
  coordinatorKeys: [keyOf(it)],
})

/** A case, or several. `from` and `to` limit its versions, and from `firstById` it uses topic ids. */
export const CASES = {
  AddOffsetsToTxn: onId('WRITE', (it) => ({ ...it.producer, groupId: it.group }), [READ_GROUP]),
  AddPartitionsToTxn: [
    { ...onId('WRITE', addPartitionsOf, [['WRITE', 'TOPIC']]), to: 3 },
    { ...onCluster('CLUSTER_ACTION', addPartitionsOf), from: 4 },
  ],
  AlterClientQuotas: onCluster('ALTER_CONFIGS', () => ({
    entries: [
      {
        entity: [{ entityType: 'user', entityName: 'carol' }],
        ops: [{ key: 'producer_byte_rate', value: 1 }],
      },
    ],
  })),
  AlterConfigs: alterCases,
  AlterPartitionReassignments: onCluster('ALTER', named({ partitions: [{ replicas: [1] }] })),
  AlterUserScramCredentials: onCluster('ALTER', () => ({
    upsertions: [
      {
        name: 'carol',
        mechanism: 1,
        iterations: 4096,
        salt: Buffer.alloc(16, 1),
        saltedPassword: Buffer.alloc(32, 1),
      },
    ],
  })),
  ApiVersions: open(() => ({ clientSoftwareName: 'test', clientSoftwareVersion: '1' })),
  ConsumerGroupDescribe: onGroup('DESCRIBE', (it) => ({ groupIds: [it.group] })),
  ConsumerGroupHeartbeat: onGroup(
    'READ',
    (it) => ({
      groupId: it.group,
      memberId: 'member-of-the-consumer-group',
      rebalanceTimeoutMs: 1000,
      subscribedTopicNames: [it.topic],
      topicPartitions: [],
    }),
    [['DESCRIBE', 'TOPIC']],
  ),
  AwaitedMembers: onGroup('DESCRIBE', (it) => ({ groupId: it.group })),
  BrokerFigures: onCluster('DESCRIBE', () => ({})),
  // A lone node closes the connection of a caller that has the right.
  ControllerChannel: {
    ...onCluster('CLUSTER_ACTION', () => encodeRequest('', 'sync', null)),
    closes: true,
  },
  CreateAcls: onCluster('ALTER', () => ({ creations: [allow('carol', 'ALL', 'CLUSTER')] })),
  CreatePartitions: onTopic('ALTER', named({ count: 3, assignments: null })),
  CreateTopics: onTopic('CREATE', named({ numPartitions: 1, replicationFactor: 1 })),
  DeleteAcls: onCluster('ALTER', () => ({ filters: [aclFilter({ principalFilter: 'User:bob' })] })),
  DeleteGroups: onGroup('DELETE', (it) => ({ groupsNames: [it.group] })),
  DeleteRecords: onTopic('DELETE', named({ partitions: [{ offset: 1 }] })),
  DeleteTopics: [
    onTopic('DELETE', (it) => ({ topicNames: [it.topic], topics: [{ name: it.topic }] })),
    {
      ...onTopic('DELETE', ({ topicId }) => ({ topics: [{ name: null, topicId }] })),
      from: 6,
      firstById: 6,
    },
  ],
  DescribeAcls: onCluster('DESCRIBE', () => aclFilter()),
  DescribeClientQuotas: onCluster('DESCRIBE_CONFIGS', () => ({})),
  DescribeCluster: open(() => ({ includeClusterAuthorizedOperations: true })),
  DescribeConfigs: configCases('DESCRIBE_CONFIGS', () => ({ configurationKeys: null })),
  DescribeGroups: onGroup('DESCRIBE', (it) => ({ groups: [it.group] })),
  DescribeLogDirs: [
    // These versions have no room for the error.
    { ...listing('topic', ['DESCRIBE', 'CLUSTER'], () => ({ topics: null })), to: 2 },
    { ...onCluster('DESCRIBE', () => ({ topics: null })), from: 3 },
  ],
  DescribeProducers: onTopic('READ', named({ partitionIndexes: [0] })),
  DescribeTopicPartitions: [
    onTopic('DESCRIBE', named()),
    listing('topic', ['DESCRIBE', 'TOPIC'], () => ({ topics: [] })),
  ],
  DescribeTransactions: onId('DESCRIBE', (it) => ({
    transactionalIds: [it.producer.transactionalId],
  })),
  DescribeUserScramCredentials: onCluster('DESCRIBE', () => ({ users: null })),
  ElectLeaders: onCluster('ALTER', ({ topic }) => ({
    topicPartitions: [{ topic, partitions: [0] }],
  })),
  EndTxn: onId('WRITE', (it) => ({ ...it.producer, committed: true })),
  Fetch: [
    { ...onTopic('READ', fetchOf(-1)), firstById: 13 },
    // As Kafka answers one that claims to be a replica.
    { ...onCluster('CLUSTER_ACTION', fetchOf(1)), denied: 'TOPIC_AUTHORIZATION_FAILED' },
  ],
  FindCoordinator: [
    onGroup(
      'DESCRIBE',
      findOf(0, (it) => it.group),
    ),
    {
      ...onId(
        'DESCRIBE',
        findOf(1, (it) => it.producer.transactionalId),
      ),
      from: 1,
    },
  ],
  Heartbeat: onGroup('READ', (it) => it.member),
  IncrementalAlterConfigs: alterCases,
  InitProducerId: [
    onId('WRITE', ({ producer: { transactionalId } }) => ({
      transactionalId,
      transactionTimeoutMs: 60_000,
    })),
    onCluster('IDEMPOTENT_WRITE', () => ({ transactionalId: null })),
    {
      ...onTopic('WRITE', () => ({ transactionalId: null })),
      denied: 'CLUSTER_AUTHORIZATION_FAILED',
    },
  ],
  JoinGroup: onGroup('READ', (it) => ({
    groupId: it.group,
    sessionTimeoutMs: 10_000,
    protocolType: 'other',
    protocols: [{ name: 'default' }],
  })),
  LeaveGroup: onGroup('READ', ({ member }) => ({ ...member, members: [member] })),
  ListConfigResources: onCluster('DESCRIBE_CONFIGS', () => ({})),
  ListGroups: [
    listing('group', ['DESCRIBE', 'GROUP'], () => ({})),
    listing('group', ['DESCRIBE', 'CLUSTER'], () => ({})),
  ],
  ListOffsets: onTopic('DESCRIBE', named({ partitions: [{ timestamp: -1 }] })),
  ListPartitionReassignments: onCluster('DESCRIBE', () => ({ topics: null })),
  ListTransactions: listing('transactionalId', ['DESCRIBE', 'TRANSACTIONAL_ID'], () => ({})),
  Metadata: [
    onTopic('DESCRIBE', (it) => ({ topics: [{ name: it.topic }], allowAutoTopicCreation: true })),
    {
      ...onTopic('DESCRIBE', ({ topicId }) => ({ topics: [{ name: null, topicId }] })),
      from: 12,
      firstById: 12,
    },
    listing('topic', ['DESCRIBE', 'TOPIC'], (_, version) => ({
      topics: version === 0 ? [] : null,
    })),
  ],
  OffsetCommit: onGroup(
    'READ',
    (it) => ({ ...it.member, generationIdOrMemberEpoch: it.member.generationId, ...commitOf(it) }),
    [READ_TOPIC],
  ),
  OffsetDelete: onGroup('DELETE', (it) => ({ groupId: it.group, ...commitOf(it) }), [READ_TOPIC]),
  OffsetFetch: [
    onGroup(
      'DESCRIBE',
      offsetsOf((it) => named({ partitionIndexes: [0] })(it).topics),
      [['DESCRIBE', 'TOPIC']],
    ),
    {
      ...onGroup(
        'DESCRIBE',
        offsetsOf(() => null),
      ),
      from: 2,
    },
  ],
  OffsetForLeaderEpoch: [
    onTopic('DESCRIBE', epochsOf),
    { ...onCluster('CLUSTER_ACTION', epochsOf), denied: 'TOPIC_AUTHORIZATION_FAILED' },
  ],
  Produce: [
    { ...onTopic('WRITE', (it) => produceOf(it, batchOf(['intruder']))), firstById: 13 },
    onId(
      'WRITE',
      (it) =>
        produceOf(
          it,
          transactionalBatch(it.producer, ['intruder'], { baseSequence: 1 }),
          it.producer,
        ),
      [['WRITE', 'TOPIC']],
    ),
  ],
  SaslAuthenticate: { ...open(() => ({})), denied: 'ILLEGAL_SASL_STATE' },
  SaslHandshake: { ...open(() => ({ mechanism: 'PLAIN' })), denied: 'ILLEGAL_SASL_STATE' },
  SyncGroup: onGroup('READ', (it) => ({
    ...it.member,
    protocolType: 'connect',
    protocolName: 'default',
  })),
  TxnOffsetCommit: onId('WRITE', (it) => ({ ...it.producer, groupId: it.group, ...commitOf(it) }), [
    READ_GROUP,
    READ_TOPIC,
  ]),
  UnregisterBroker: onCluster('ALTER', () => ({ brokerId: 1 })),
  WriteTxnMarkers: [onCluster('CLUSTER_ACTION', markersOf), onCluster('ALTER', markersOf)],
}

function addPartitionsOf({ producer, topic }) {
  return addPartitionsRequest(producer, [{ name: topic, partitions: [1] }])
}

function epochsOf({ topic }) {
  return { topics: [{ topic, partitions: [{}] }] }
}

function markersOf({ producer, topic }) {
  return { markers: [{ ...producer, topics: [{ name: topic, partitionIndexes: [0] }] }] }
}
