import * as v from 'valibot'
import { PORT_MAX, SECURITY_PROTOCOLS } from '../../config/listener-address.js'
import { INT_MAX } from '../../config/value-types.js'
import { MAX_EPOCH_STARTS } from '../../metadata/log-ends.js'
import { MAX_MESSAGE_ELEMENTS, MAX_STRING_BYTES } from '../../protocol/limits.js'
import type { Operation, RequestOf } from '../messages.js'
import type { Heartbeat } from './calls.js'

/** Of one broker. A registration stays in every image and snapshot. */
const MAX_ENDPOINTS = 100

type Shape<Value> = v.GenericSchema<unknown, Value>

function integer(min: number, max: number): Shape<number> {
  return v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max))
}

function list<Item>(item: Shape<Item>, maxLength = MAX_MESSAGE_ELEMENTS): Shape<Item[]> {
  return v.pipe(v.array(item), v.maxLength(maxLength))
}

// What is stored goes out again in Kafka's protocol, so it has to fit that protocol's types.
const int32 = integer(-INT_MAX - 1, INT_MAX)
const brokerId = integer(0, INT_MAX)
const offset = integer(-1, Number.MAX_SAFE_INTEGER)
/** JSON turns what is not finite into null. */
const float64 = v.pipe(
  v.nullable(v.number()),
  v.transform((value) => value ?? Number.NaN),
)
const text = v.pipe(v.string(), v.maxBytes(MAX_STRING_BYTES))
const name = v.pipe(text, v.nonEmpty())
const uuid = v.pipe(v.string(), v.regex(/^[\w-]{22}$/))

const identity = { brokerId, brokerEpoch: offset }
const partition = { topicId: uuid, index: int32 }
const setting = { name: text, value: v.nullable(text) }

const endpoint = v.object({
  listenerName: name,
  host: name,
  port: integer(1, PORT_MAX),
  securityProtocol: v.picklist(SECURITY_PROTOCOLS),
})

const credential = v.object({ salt: text, storedKey: text, serverKey: text, iterations: int32 })

const scramUser = v.object({
  user: name,
  credentials: v.object({
    'SCRAM-SHA-256': v.optional(credential),
    'SCRAM-SHA-512': v.optional(credential),
  }),
})

/** The controller asks the others of itself alone. */
type RemoteOperation = Exclude<Operation, 'unfenceBroker' | 'maintain'>

/** A field that a later release adds must have a default here, as older brokers leave it out. */
const SHAPES: { readonly [Name in RemoteOperation]: Shape<RequestOf<Name>> } = {
  registerBroker: v.object({
    brokerId,
    clusterId: text,
    incarnationId: uuid,
    endpoints: list(endpoint, MAX_ENDPOINTS),
    rack: v.nullable(text),
    previousBrokerEpoch: v.nullable(offset),
    maxRecordVersion: integer(1, INT_MAX),
    minInSyncReplicas: integer(1, INT_MAX),
    uncleanLeaderElection: v.boolean(),
    setsInternalReplicas: v.boolean(),
    setsTransactionReplicas: v.optional(v.literal(true)),
    isLone: v.literal(false),
    initialUsers: v.optional(list(scramUser)),
  }),
  beginShutdown: v.object(identity),
  // A broker fences none but itself.
  fenceBrokers: v.object({ brokers: list(v.object(identity), 1) }),
  unregisterBroker: v.object({ brokerId: int32 }),
  sync: v.null(),
  allocateProducerIds: v.object({ ...identity, minId: v.optional(offset) }),
  alterPartitions: v.object({
    ...identity,
    partitions: list(
      v.object({
        ...partition,
        leaderEpoch: int32,
        partitionEpoch: int32,
        isr: list(v.object(identity)),
      }),
    ),
  }),
  reportLogEnds: v.object({
    ...identity,
    partitions: list(
      v.object({
        ...partition,
        leaderEpoch: int32,
        lastEpoch: integer(-1, INT_MAX),
        endOffset: offset,
        epochStarts: v.optional(list(v.tuple([integer(0, INT_MAX), offset]), MAX_EPOCH_STARTS)),
      }),
    ),
  }),
  failReplicas: v.object({ ...identity, partitions: list(v.object(partition)) }),
  electLeaders: v.object({
    electionType: int32,
    topicPartitions: v.nullable(list(v.object({ topic: text, partitions: list(int32) }))),
    timeoutMs: int32,
  }),
  alterPartitionReassignments: v.object({
    topics: list(
      v.object({
        name: text,
        partitions: list(v.object({ partitionIndex: int32, replicas: v.nullable(list(int32)) })),
      }),
    ),
    allowReplicationFactorChange: v.boolean(),
    timeoutMs: int32,
  }),
  createAcls: list(
    v.object({
      resourceType: int32,
      resourceName: text,
      patternType: int32,
      principal: text,
      host: text,
      operation: int32,
      permissionType: int32,
    }),
  ),
  deleteAcls: list(
    v.object({
      resourceTypeFilter: int32,
      resourceNameFilter: v.nullable(text),
      patternTypeFilter: int32,
      principalFilter: v.nullable(text),
      hostFilter: v.nullable(text),
      operation: int32,
      permissionType: int32,
    }),
  ),
  alterClientQuotas: v.object({
    entries: list(
      v.object({
        entity: list(v.object({ entityType: text, entityName: v.nullable(text) })),
        ops: list(v.object({ key: text, value: float64, remove: v.boolean() })),
      }),
    ),
    validateOnly: v.boolean(),
  }),
  alterUsers: list(
    v.object({ user: text, mechanism: int32, credential: v.union([credential, text, v.null()]) }),
  ),
  createTopics: v.object({
    topics: list(
      v.object({
        name: text,
        proposedId: v.optional(uuid),
        numPartitions: int32,
        replicationFactor: int32,
        assignments: list(v.object({ partitionIndex: int32, brokerIds: list(int32) })),
        configs: list(v.object(setting)),
      }),
    ),
    timeoutMs: int32,
    validateOnly: v.boolean(),
  }),
  createPartitions: v.object({
    topics: list(
      v.object({
        name: text,
        count: int32,
        assignments: v.nullable(list(v.object({ brokerIds: list(int32) }))),
      }),
    ),
    timeoutMs: int32,
    validateOnly: v.boolean(),
  }),
  deleteTopics: list(v.object({ name: v.nullable(text), topicId: uuid })),
  alterConfigs: v.object({
    resources: list(
      v.object({
        resourceType: int32,
        resourceName: text,
        configs: list(v.object({ ...setting, configOperation: int32 })),
      }),
    ),
    resetsOthers: v.boolean(),
    validateOnly: v.boolean(),
  }),
}

export const HEARTBEAT_SHAPE: Shape<Heartbeat> = v.object({
  ...identity,
  offset,
  isReady: v.boolean(),
  sessionTimeoutMs: integer(1, INT_MAX),
})

export function isRemoteOperation(call: string): call is RemoteOperation {
  return Object.hasOwn(SHAPES, call)
}

export function requestShape<Name extends RemoteOperation>(call: Name): Shape<RequestOf<Name>> {
  return SHAPES[call]
}
