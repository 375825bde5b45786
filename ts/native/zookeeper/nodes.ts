// The nodes below the chroot, and what each holds. docs/formats.md has the table.

import { seal, splitHeader, unseal, withHeader } from '../sealed-value.js'
import type { Node, Operation } from './session.js'

export const BROKERS = '/brokers'
export const BROKER_IDS = '/brokers/ids'
export const CONTROLLER = '/controller'
export const CONTROLLER_EPOCH = '/controller_epoch'
export const HEAD = '/log_head'
export const LOG = '/log'
export const CHUNKS = '/log_chunks'

/** The most that one node holds, and that one write carries beside its checks. */
export const MAX_PAYLOAD_BYTES = 512 * 1024

/** A value in the nodes `<name>-0` and up. They count only once something points to them. */
export interface Chunks {
  /** The offset of the batch or the snapshot's end, a dash, and a random id. */
  readonly name: string
  readonly count: number
}

export interface Head {
  readonly clusterId: string
  /** Random for each time that the nodes are made. */
  readonly creationId: string
  /** The snapshot stands for all below this. */
  readonly startOffset: number
  readonly endOffset: number
  /** Below this, the nodes that a snapshot replaced have been deleted. */
  readonly sweptOffset: number
  readonly snapshot?: Chunks
  /** Random for each append, so that a writer knows its own and a reader knows another history. */
  readonly appendId?: string | undefined
}

export interface EntryHeader {
  readonly appendId: string
  /** Present when the batch is too large to follow the header. */
  readonly chunks?: Chunks
}

export function entryPath(offset: number): string {
  return `${LOG}/${offset}`
}

export function chunkPaths({ name, count }: Chunks): string[] {
  return Array.from({ length: count }, (_, index) => `${CHUNKS}/${name}-${index}`)
}

export function encodeHead(head: Head): Buffer {
  return seal(HEAD, JSON.stringify(head))
}

export function decodeHead({ data }: Node): Head {
  return JSON.parse(unseal(HEAD, data).toString())
}

export function createEntry(offset: number, header: EntryHeader, batch?: Uint8Array): Operation {
  const path = entryPath(offset)
  return { type: 'create', path, data: seal(path, withHeader(header, batch)) }
}

export function decodeEntry(offset: number, { data }: Node): [EntryHeader, batch: Buffer] {
  const [json, batch] = splitHeader(unseal(entryPath(offset), data))
  return [JSON.parse(json), batch]
}

/** Gives the operations that store the data, each to be written by itself. */
export function createChunks(offset: number, id: string, data: Uint8Array): [Chunks, Operation[]] {
  const chunks = { name: `${offset}-${id}`, count: Math.ceil(data.length / MAX_PAYLOAD_BYTES) }
  const operations = chunkPaths(chunks).map((path, index): Operation => {
    const start = index * MAX_PAYLOAD_BYTES
    return {
      type: 'create',
      path,
      data: seal(path, data.subarray(start, start + MAX_PAYLOAD_BYTES)),
    }
  })
  return [chunks, operations]
}
