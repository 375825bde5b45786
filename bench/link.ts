import type { Api, DeepPartial } from '#dist/protocol/api.js'

import { type Client, connect } from './client.js'

export const REQUEST_TIMEOUT_MS = 60_000

/** One request at a time to a broker that may be dead or frozen. After a failure it dials anew. */
export class Link {
  #client: Promise<Client> | undefined
  #giveUp: ((error: Error) => void) | undefined

  constructor(
    readonly address: string,
    readonly timeoutMs = REQUEST_TIMEOUT_MS,
  ) {}

  async send<Request, Response>(
    api: Api<Request, Response>,
    version: number,
    request: DeepPartial<Request>,
  ): Promise<Response> {
    const timer = setTimeout(() => {
      this.#giveUp?.(
        new Error(`${this.address} did not answer ${api.name} in ${this.timeoutMs} ms`),
      )
    }, this.timeoutMs)
    try {
      return await new Promise<Response>((resolve, reject) => {
        this.#giveUp = reject
        this.#client ??= connect(this.address)
        this.#client.then((client) => client.send(api, version, request)).then(resolve, reject)
      })
    } catch (error) {
      this.close()
      throw error
    } finally {
      clearTimeout(timer)
    }
  }

  /** Fails the request under way. */
  close(): void {
    this.#giveUp?.(new Error(`The link to ${this.address} was closed`))
    this.#client?.then((client) => client.close()).catch(() => {})
    this.#client = undefined
  }
}

/** One request on a connection of its own. */
export function ask<Request, Response>(
  address: string,
  api: Api<Request, Response>,
  version: number,
  request: DeepPartial<Request>,
): Promise<Response> {
  const link = new Link(address)
  return link.send(api, version, request).finally(() => link.close())
}
