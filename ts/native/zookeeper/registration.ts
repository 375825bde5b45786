import type { Endpoint } from '../../config/listeners.js'
import type { Logger } from '../../logging/logger.js'
import type { Clock, Timer } from '../../time/clock.js'
import { duplicateBroker } from '../metadata-store.js'
import { FORMAT_VERSION } from '../sealed-value.js'
import { BROKER_IDS } from './nodes.js'
import type { Operation, Session } from './session.js'

/** In session timeouts. ZooKeeper ends a session up to a tick late, and grants at least two ticks. */
const WAIT_FOR_EXPIRY = 1.5
const EXPIRY_MARGIN_MS = 1000

export interface Registrant {
  readonly brokerId: number
  readonly endpoints: readonly Endpoint[]
  readonly isOwnSession: (sessionId: string) => boolean
  readonly clock: Clock
  readonly logger: Logger
}

export function brokerPath(brokerId: number): string {
  return `${BROKER_IDS}/${brokerId}`
}

/**
 * Makes the broker's node belong to this session. Another process's node is a live twin's or is
 * left from this broker's last life, which only waiting can tell apart.
 */
export async function claimBrokerId(session: Session, registrant: Registrant): Promise<void> {
  const { brokerId, endpoints, clock, logger } = registrant
  const path = brokerPath(brokerId)
  const data = Buffer.from(JSON.stringify({ version: FORMAT_VERSION, endpoints }))
  const create: Operation = { type: 'create', path, data, ephemeral: true }
  let timer: Timer | undefined
  let timeUp: Promise<'time up'> | undefined
  try {
    for (;;) {
      session.sync()
      const [parent, node] = await Promise.all([session.require(BROKER_IDS), session.get(path)])
      if (node?.owner === session.id) return
      if (!node) {
        // Each new registration changes the parent's version, which a takeover checks.
        if (!(await session.write([{ type: 'set', path: BROKER_IDS }, create]))) return
      } else if (registrant.isOwnSession(node.owner)) {
        // So the node is still the one that was read, and no watcher sees it missing.
        const check: Operation = { type: 'check', path: BROKER_IDS, version: parent.version }
        if (!(await session.write([check, { type: 'delete', path }, create]))) return
      } else {
        timeUp ??= new Promise((resolve) => {
          const waitMs = session.timeoutMs * WAIT_FOR_EXPIRY + EXPIRY_MARGIN_MS
          logger.info(
            { brokerId, waitMs },
            "Waiting for another ZooKeeper session to give up this broker's id",
          )
          timer = clock.after(waitMs, () => resolve('time up'))
        })
        const changed = session.changed(path)
        if ((await session.get(path))?.owner !== node.owner) continue
        if ((await Promise.race([timeUp, changed])) !== 'time up') continue
        if (await session.get(path)) throw duplicateBroker(brokerId)
      }
    }
  } finally {
    timer?.cancel()
  }
}
