import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

import type { Api, DeepPartial } from '#dist/protocol/api.js'

import { ROOT } from './generator.js'

export interface Client {
  send<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: DeepPartial<Request>,
  ): Promise<Response>
  sendOnly<Request>(
    api: Api<Request, unknown>,
    version: number,
    request: DeepPartial<Request>,
  ): void
  close(): Promise<void>
}

/** The tests' bare client and batch builder are plain JavaScript, so their types stand here. */
function importSupport<Module>(name: string): Promise<Module> {
  return import(pathToFileURL(join(ROOT, '__test__/support', name)).href) as Promise<Module>
}

export async function connect(address: string): Promise<Client> {
  const support = await importSupport<{ connect(address: string): Promise<Client> }>('client.mjs')
  return support.connect(address)
}

interface StoredRecord {
  readonly offset: number
  readonly value: Buffer | null
}

interface Batches {
  buildBatch(batch: object): Buffer
  parseBatches(bytes: Buffer): { records: StoredRecord[] }[]
}

export async function batchOf(value: string | Buffer): Promise<Buffer> {
  return (await importSupport<Batches>('batches.mjs')).buildBatch({ records: [{ value }] })
}

/** One record of 100 bytes, as in the small load. */
export function smallBatch(): Promise<Buffer> {
  return batchOf(Buffer.alloc(100))
}

export async function recordsOf(batches: Buffer): Promise<StoredRecord[]> {
  const support = await importSupport<Batches>('batches.mjs')
  return support.parseBatches(batches).flatMap(({ records }) => records)
}
