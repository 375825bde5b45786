import type { Logger } from '../../logging/logger.js'
import { AclOperation, nameOfCode, ResourceType } from '../../protocol/acl.js'
import type { Clock } from '../../time/clock.js'
import type { Requester } from './authorizer.js'

/** A client retries without end, and one request may name thousands of topics. */
const MAX_LINES_PER_WINDOW = 20
const WINDOW_MS = 10_000
/** Longer than any topic's name. */
const MAX_NAME_CHARACTERS = 256

/** Logs denials at a bounded rate. The next line counts those that were left out. */
export class DenialLog {
  readonly #clock: Clock
  readonly #logger: Logger
  #windowEndMs = -Infinity
  #lineCount = 0
  #unlogged = 0

  constructor(clock: Clock, logger: Logger) {
    this.#clock = clock
    this.#logger = logger
  }

  note(requester: Requester, operation: number, resourceType: number, name: string): void {
    const nowMs = this.#clock.monotonicMs()
    if (nowMs >= this.#windowEndMs) {
      this.#windowEndMs = nowMs + WINDOW_MS
      this.#lineCount = 0
    }
    if (++this.#lineCount > MAX_LINES_PER_WINDOW) {
      this.#unlogged++
      return
    }
    const fields = {
      principal: requester.principal.slice(0, MAX_NAME_CHARACTERS),
      clientHost: requester.clientHost,
      operation: nameOfCode(AclOperation, operation),
      resourceType: nameOfCode(ResourceType, resourceType),
      resourceName: name.slice(0, MAX_NAME_CHARACTERS),
      ...(this.#unlogged > 0 && { unloggedDenials: this.#unlogged }),
    }
    this.#unlogged = 0
    this.#logger.info(fields, 'Denied an operation')
  }
}
