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

/** One record of 100 bytes, as in the small load. */
export async function smallBatch(): Promise<Buffer> {
  const support = await importSupport<{ buildBatch(batch: object): Buffer }>('batches.mjs')
  return support.buildBatch({ records: [{ value: Buffer.alloc(100) }] })
}
