import { randomUuid } from '../../protocol/uuid.js'
import { type StoredSnapshot, StoreError } from '../metadata-store.js'
import {
  BROKER_IDS,
  BROKERS,
  CHUNKS,
  CONTROLLER,
  CONTROLLER_EPOCH,
  createChunks,
  decodeHead,
  encodeHead,
  HEAD,
  type Head,
  LOG,
} from './nodes.js'
import type { Session } from './session.js'

/** Apache Kafka makes these, and Klamm never does. */
const KAFKA_NODES = ['/cluster/id', '/brokers/topics', '/config/topics', '/admin/delete_topics']

/** Made in one write with the head, or later. Chunks are not: an import stores them first. */
const OWN_NODES = [BROKERS, CONTROLLER, CONTROLLER_EPOCH, LOG]

/** What is below the chroot. Nodes that neither Klamm nor Kafka would use do not count. */
export type Contents = { readonly kind: 'empty' } | Occupied

export type Occupied =
  | { readonly kind: 'klamm'; readonly head: Head }
  | { readonly kind: 'kafka' | 'other'; readonly path: string }

export async function inspect(session: Session): Promise<Contents> {
  const paths = [...KAFKA_NODES, ...OWN_NODES]
  session.sync()
  // The head is last, so that a cluster which is made meanwhile is not taken for something else.
  const nodes = await Promise.all([...paths, HEAD].map((path) => session.get(path)))
  const headNode = nodes.pop()
  if (headNode) return { kind: 'klamm', head: decodeHead(headNode) }
  const path = paths.find((_, index) => nodes[index])
  if (path === undefined) return { kind: 'empty' }
  return { kind: KAFKA_NODES.includes(path) ? 'kafka' : 'other', path }
}

export interface NewCluster {
  readonly clusterId: string
  /** Random, so that the head shows whose write made it. */
  readonly creationId: string
  readonly snapshot?: StoredSnapshot | undefined
}

/** Makes the cluster in one write if the path is empty. Gives what the path then holds, whoever won. */
export async function createCluster(session: Session, cluster: NewCluster): Promise<Occupied> {
  const before = await inspect(session)
  if (before.kind !== 'empty') return before
  const { clusterId, creationId, snapshot } = cluster
  const offset = snapshot?.endOffset ?? 0
  const offsets = { startOffset: offset, endOffset: offset, sweptOffset: offset }
  let head: Head = { clusterId, creationId, ...offsets }
  await session.makeChroot()
  await session.write([{ type: 'create', path: CHUNKS }])
  if (snapshot) {
    const [chunks, creations] = createChunks(offset, randomUuid(), snapshot.data)
    const refusals = await Promise.all(creations.map((creation) => session.write([creation])))
    if (refusals.some(Boolean)) throw new StoreError('unavailable', `${CHUNKS} was deleted`)
    head = { ...head, snapshot: chunks }
  }
  await session.write([
    { type: 'create', path: HEAD, data: encodeHead(head) },
    { type: 'check', path: CHUNKS },
    { type: 'create', path: LOG },
    { type: 'create', path: BROKERS },
    { type: 'create', path: BROKER_IDS },
    { type: 'create', path: CONTROLLER_EPOCH, data: Buffer.from('0') },
  ])
  const after = await inspect(session)
  if (after.kind === 'empty') throw new StoreError('unavailable', 'the path is being deleted')
  return after
}
