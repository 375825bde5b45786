import { join } from 'node:path'

import { applyBatch, decide } from '#dist/controller/state-machine.js'
import { MetadataImage } from '#dist/metadata/image.js'
import { EmbeddedStore } from '#dist/native/embedded-store.js'

import { scratchFolder } from '../support/scratch-folder.mjs'

export const CLUSTER_ID = 'MkU3OEVBNTcwNTJENDM2Qg'

export async function openStore(t) {
  const path = join(scratchFolder(t), 'metadata.redb')
  let store = await EmbeddedStore.open(path, CLUSTER_ID)
  t.teardown(() => store.close())
  return {
    path,
    connect: () => store.connect(),
    async restart() {
      await store.close()
      store = await EmbeddedStore.open(path)
    },
  }
}

/** The session, with some of its methods replaced. */
export function intercepted(session, methods) {
  return new Proxy(session, {
    get: (target, name) =>
      methods[name] ??
      (typeof target[name] === 'function' ? target[name].bind(target) : target[name]),
  })
}

/** A clock whose timers fire only when told to. */
export function manualClock() {
  const timers = new Set()
  return {
    timers,
    after(_delayMs, callback) {
      const timer = { callback, cancel: () => timers.delete(timer) }
      timers.add(timer)
      return timer
    },
    fireAll() {
      for (const timer of Array.from(timers)) if (timer.cancel()) timer.callback()
    },
  }
}

export function deferred() {
  const result = {}
  result.promise = new Promise((resolve) => (result.resolve = resolve))
  return result
}

export function decisionContext(defaults = {}) {
  let ids = 0
  const randomUuid = () => `id-${ids++}`
  return {
    defaultPartitions: 1,
    defaultReplicationFactor: 1,
    maxPartitions: 200_000,
    groupRanges: {
      'consumer.session.timeout.ms': { defaultMs: 45_000, minMs: 10_000, maxMs: 60_000 },
      'consumer.heartbeat.interval.ms': { defaultMs: 5000, minMs: 5000, maxMs: 15_000 },
    },
    randomUuid,
    ...defaults,
  }
}

export function endpoint(brokerId, listenerName = 'PLAINTEXT') {
  const host = `${listenerName.toLowerCase()}-${brokerId}.test`
  return { listenerName, host, port: 9092, securityProtocol: 'PLAINTEXT' }
}

let lives = 0

/** Unless `isLone` is false, the broker needs no unfencing. */
export function registration(brokerId, fields = {}) {
  return {
    brokerId,
    clusterId: CLUSTER_ID,
    endpoints: [endpoint(brokerId)],
    rack: null,
    incarnationId: `life-${lives++}`,
    previousBrokerEpoch: null,
    maxRecordVersion: 1,
    minInSyncReplicas: 1,
    uncleanLeaderElection: false,
    setsInternalReplicas: false,
    isLone: true,
    ...fields,
  }
}

export function topic(name, fields = {}) {
  return { name, numPartitions: -1, replicationFactor: -1, assignments: [], configs: [], ...fields }
}

export function assigned(name, ...replicaLists) {
  const assignments = replicaLists.map((brokerIds, partitionIndex) => ({
    partitionIndex,
    brokerIds,
  }))
  return topic(name, { assignments })
}

export function creation(...topics) {
  return { topics, timeoutMs: 10_000, validateOnly: false }
}

/** The controller's state machine with no store, and with these brokers registered. */
export class Cluster {
  image = MetadataImage.empty(CLUSTER_ID)
  batches = []
  notices = []

  constructor(brokerIds = [1], defaults = {}) {
    this.context = decisionContext(defaults)
    for (const id of brokerIds) this.send('registerBroker', registration(id))
  }

  send(operation, request) {
    const { records, response, notices = [] } = decide(this.image, operation, request, this.context)
    this.notices.push(...notices)
    if (records.length > 0) this.apply(records)
    return response
  }

  apply(records) {
    this.image = applyBatch(this.image, records)
    this.batches.push(records)
  }

  create(...topics) {
    return this.send('createTopics', creation(...topics)).topics
  }
}

/** All that an image holds, in a form that deepEqual can compare. */
export function contentsOf(image) {
  const { offset, clusterId, controllerId, brokers, nextProducerId, partitionCount } = image
  const topics = image.topics().toSorted((a, b) => (a.name < b.name ? -1 : 1))
  const byId = topics.map(({ id }) => image.topicById(id))
  const { brokerConfigs, deletedTopicIds } = image
  const counts = { offset, nextProducerId, partitionCount }
  return {
    ...counts,
    clusterId,
    controllerId,
    brokers,
    brokerConfigs,
    topics,
    byId,
    deletedTopicIds,
    groupConfigs: new Set(image.groupConfigs.values()),
    acls: new Set(image.acls.values()),
    scramCredentials: new Set(image.scramCredentials.values()),
    clientQuotas: new Set(image.clientQuotas.values()),
  }
}
