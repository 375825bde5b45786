import type { RecordsRef } from '../../protocol/records.js'
import type { RequestUsage } from '../../quotas/request-usage.js'
import type { ClientConnection, Exchange } from '../handler.js'

/** An exchange whose response passes through `amend` on its way out. */
export class AmendedExchange<Response> implements Exchange<Response> {
  readonly version: number
  readonly clientId: string | null
  readonly connection: ClientConnection
  readonly frame: number
  readonly usage: RequestUsage | undefined

  constructor(
    private readonly inner: Exchange<Response>,
    private readonly amend: (response: Response) => Response,
  ) {
    this.version = inner.version
    this.clientId = inner.clientId
    this.connection = inner.connection
    this.frame = inner.frame
    this.usage = inner.usage
  }

  isTransactional(records: RecordsRef): boolean {
    return this.inner.isTransactional(records)
  }

  respond(response: Response): void {
    this.inner.respond(this.amend(response))
  }

  skipResponse(): void {
    this.inner.skipResponse()
  }

  close(reason: string): void {
    this.inner.close(reason)
  }

  park(onDisconnect?: () => void): void {
    this.inner.park(onDisconnect)
  }

  hold<Value>(
    wait: Promise<Value>,
    proceed: (value: Value) => void | Promise<void>,
    ifCutShort: Value,
  ): void {
    this.inner.hold(wait, proceed, ifCutShort)
  }

  prioritize(): void {
    this.inner.prioritize()
  }
}
