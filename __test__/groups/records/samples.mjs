// One record of each type, with no field at its default.

const topicId = 'BwcHBwcHBwcHBwcHBwcHBw'
const group = { groupId: 'g' }
const member = { groupId: 'g', memberId: 'm' }
const client = { clientId: 'app', clientHost: '/127.0.0.1' }

export const SAMPLES = [
  {
    type: 'offsetCommit',
    key: { group: 'g', topic: 't', partition: 2 },
    value: {
      offset: 2 ** 40,
      leaderEpoch: 3,
      metadata: 'né',
      commitTimestamp: 5,
      expireTimestamp: -1,
      topicId,
    },
  },
  {
    type: 'groupMetadata',
    key: { group: 'g' },
    value: {
      protocolType: 'connect',
      generation: 7,
      protocol: 'default',
      leader: 'm',
      currentStateTimestamp: 5,
      members: [
        {
          memberId: 'm',
          groupInstanceId: 'i',
          ...client,
          rebalanceTimeout: 9,
          sessionTimeout: 8,
          subscription: Buffer.from('in'),
          assignment: Buffer.from('out'),
        },
      ],
    },
  },
  { type: 'consumerGroupMetadata', key: group, value: { epoch: 4, metadataHash: 2 ** 50 } },
  {
    type: 'memberMetadata',
    key: member,
    value: {
      instanceId: 'i',
      rackId: 'r',
      ...client,
      subscribedTopicNames: ['t'],
      subscribedTopicRegex: 't.*',
      rebalanceTimeoutMs: 9,
      serverAssignor: 'range',
      classicMemberMetadata: {
        sessionTimeoutMs: 8,
        supportedProtocols: [{ name: 'range', metadata: Buffer.from('in') }],
      },
    },
  },
  {
    type: 'targetAssignmentMetadata',
    key: group,
    value: { assignmentEpoch: 4, assignmentTimestamp: 5 },
  },
  {
    type: 'targetAssignmentMember',
    key: member,
    value: { topicPartitions: [{ topicId, partitions: [0, 1] }] },
  },
  {
    type: 'currentMemberAssignment',
    key: member,
    value: {
      memberEpoch: 4,
      previousMemberEpoch: 3,
      state: 1,
      assignedPartitions: [{ topicId, partitions: [0], assignmentEpochs: [2] }],
      partitionsPendingRevocation: [{ topicId, partitions: [2], assignmentEpochs: null }],
    },
  },
]
