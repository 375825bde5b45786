import * as v from 'valibot'
import { type Candidate, type ElectedController, StoreError } from '../metadata-store.js'
import { checkFormat, FORMAT_VERSION } from '../sealed-value.js'
import type { History } from './history.js'
import { LogWriter, nextVersion } from './log-writer.js'
import { CONTROLLER, CONTROLLER_EPOCH, HEAD } from './nodes.js'
import type { Node, Operation, Session } from './session.js'

const integer = v.pipe(v.number(), v.safeInteger())
const VERSIONED = v.pipe(v.string(), v.parseJson(), v.looseObject({ version: integer }))
const ELECTED = v.object({ brokerId: integer, epoch: integer, host: v.string(), port: integer })

/** One broker's part in electing the controller, across all of its sessions. */
export class Election {
  /** Set while this broker believes that it is the controller. ZooKeeper checks every write. */
  writer: LogWriter | undefined
  /** A restored ZooKeeper counts from 0 again, and a running broker must not. */
  #highestEpoch = 0

  constructor(
    private readonly isOwnSession: (sessionId: string) => boolean,
    private readonly history: History,
  ) {}

  decode({ data }: Node): ElectedController {
    const versioned = v.safeParse(VERSIONED, data.toString())
    // Kafka spells it so, and has versions of its own.
    if (versioned.success && 'brokerid' in versioned.output) {
      throw new StoreError('damaged', `an Apache Kafka broker has written ${CONTROLLER}`)
    }
    if (versioned.success) checkFormat(CONTROLLER, versioned.output.version)
    const elected = v.safeParse(ELECTED, versioned.output)
    if (!elected.success) throw new StoreError('damaged', `${CONTROLLER} is not Klamm's`)
    this.#highestEpoch = Math.max(this.#highestEpoch, elected.output.epoch)
    return elected.output
  }

  async elect(
    session: Session,
    candidate: Candidate,
    deposing?: number,
  ): Promise<number | undefined> {
    for (;;) {
      const { holder, epochNode, headNode, head } = await this.#read(session)
      if (holder) {
        const { epoch } = this.decode(holder)
        if (holder.owner === session.id && this.writer?.epoch === epoch) return epoch
        this.writer = undefined
        if (epoch !== deposing && !this.isOwnSession(holder.owner)) return undefined
      }
      const epoch = Math.max(decodeEpoch(epochNode), this.#highestEpoch) + 1
      const { brokerId, host, port } = candidate
      const data = Buffer.from(
        JSON.stringify({ version: FORMAT_VERSION, brokerId, epoch, host, port }),
      )
      const refusal = await session.write([
        {
          type: 'set',
          path: CONTROLLER_EPOCH,
          data: Buffer.from(`${epoch}`),
          version: epochNode.version,
        },
        // Holds the head that was read, against a last write of the controller that is deposed.
        { type: 'check', path: HEAD, version: headNode.version },
        ...replaceController(holder, data),
      ])
      if (refusal) continue
      const epochVersion = nextVersion(epochNode.version)
      this.#highestEpoch = epoch
      this.writer = new LogWriter(session, {
        epoch,
        epochVersion,
        head,
        headVersion: headNode.version,
      })
      return epoch
    }
  }

  /** Carries the role over to a new session, or frees one that this broker won without knowing. */
  async resume(session: Session): Promise<void> {
    for (;;) {
      const { holder, epochNode, headNode, head } = await this.#read(session)
      if (!holder || !this.isOwnSession(holder.owner)) {
        this.writer = undefined
        return
      }
      const { epoch } = this.decode(holder)
      const check: Operation = { type: 'check', path: CONTROLLER_EPOCH, version: epochNode.version }
      if (this.writer?.epoch !== epoch) {
        await session.write([check, { type: 'delete', path: CONTROLLER }])
        continue
      }
      const refusal = await session.write([
        check,
        // A write of the last session may still be on its way. After this it cannot land.
        { type: 'set', path: HEAD, data: headNode.data, version: headNode.version },
        ...replaceController(holder, holder.data),
      ])
      // The broker may have resigned meanwhile.
      if (refusal || !this.writer) continue
      const headVersion = nextVersion(headNode.version)
      this.writer = new LogWriter(session, {
        epoch,
        epochVersion: epochNode.version,
        head,
        headVersion,
      })
      return
    }
  }

  /** The epoch is read first: whoever makes a controller changes it, and so fails a stale write. */
  async #read(session: Session) {
    session.sync()
    const [epochNode, holder, { head, node: headNode }] = await Promise.all([
      session.require(CONTROLLER_EPOCH),
      session.get(CONTROLLER),
      this.history.readHead(session),
    ])
    return { holder, epochNode, headNode, head }
  }
}

function replaceController(holder: Node | undefined, data: Uint8Array): Operation[] {
  const create: Operation = { type: 'create', path: CONTROLLER, data, ephemeral: true }
  return holder ? [{ type: 'delete', path: CONTROLLER }, create] : [create]
}

function decodeEpoch({ data }: Node): number {
  if (/^\d{1,15}$/.test(data.toString())) return Number(data.toString())
  throw new StoreError('damaged', `${CONTROLLER_EPOCH} is not a number`)
}
