import { randomUUID } from 'node:crypto'

import type { BrokerConfig } from '../../config/broker-config.js'
import { Coordinator } from '../../coordinator/coordinator.js'
import type { Operation } from '../../coordinator/operation.js'
import type { CoordinatorServices } from '../../coordinator/partition-coordinator.js'
import type { ShardKind } from '../../coordinator/shard.js'
import { GROUP_METADATA_TOPIC } from '../../metadata/topic-name.js'
import type { Marker } from '../../native/transactions.js'
import type { Clock } from '../../time/clock.js'
import type { GroupSettings } from '../group-settings.js'
import type * as Machine from '../group-shard.js'
import { MemberBudget } from '../member-budget.js'
import type { Line } from '../presence.js'
import type * as Codec from '../records/record-codec.js'
import type { ShardState } from '../shard-state.js'
import { groupSettingsOf } from './settings.js'

/** A client that only replaces a connection speaks again within this. A restart takes longer. */
const RECONNECT_GRACE_MS = 250

export interface GroupCoordinatorOptions extends CoordinatorServices {
  readonly config: BrokerConfig
}

/** Coordinates the groups of the offsets partitions that this broker leads. */
export class GroupCoordinator extends Coordinator<Machine.GroupShard> {
  readonly #clock: Clock
  readonly #removesDisconnectedMembers: boolean

  constructor({ config, ...services }: GroupCoordinatorOptions) {
    const settings = groupSettingsOf(config)
    super(groupShards(settings), config.nodeId, services)
    this.#clock = services.clock
    this.#removesDisconnectedMembers = settings.removesDisconnectedMembers
  }

  /** For a connection that its client has closed. */
  noteHangUp(line: Line): void {
    if (!this.#removesDisconnectedMembers) return
    this.#clock.after(RECONNECT_GRACE_MS, () => {
      line.isAbandoned = true
      if (line.hasMember) this.notifyAll((shard, now) => shard.removeDeparted(now))
    })
  }

  /** For metrics alone. */
  get loadedShards(): ShardState[] {
    return this.shards.map(({ state }) => state)
  }

  /**
   * For the broker's own questions. `key` is a group's id, or the index of a partition of the offsets
   * topic. Resolves once the shard's records are committed, or to null if it gives no answer.
   */
  ask<Answer>(
    key: string | number,
    apply: Operation<Machine.GroupShard, Answer>['apply'],
    version = 0,
  ): Promise<Answer | null> {
    return new Promise((send) => {
      const operation = {
        version,
        clientId: '',
        clientHost: '',
        apply,
        send,
        fail: () => send(null),
      }
      if (typeof key === 'string') this.run(key, operation)
      else this.runAt(key, operation)
    })
  }

  /** Writes a marker to a partition of the offsets topic. Gives NONE once that is committed. */
  completeTransaction(partitionIndex: number, marker: Marker): Promise<number> {
    return new Promise((resolve) => {
      this.runAt<number>(partitionIndex, {
        version: 0,
        clientId: '',
        clientHost: '',
        apply: (shard, call) => shard.completeTransaction(marker, call),
        send: resolve,
        fail: resolve,
      })
    })
  }
}

/** The machine's modules are loaded on first use, so a broker without groups never pays for them. */
function groupShards(settings: GroupSettings): ShardKind<Machine.GroupShard> {
  const budget = new MemberBudget()
  let decodeRecord: typeof Codec.decodeRecord | undefined
  return {
    topic: GROUP_METADATA_TOPIC,
    subject: 'group',
    create(_index, { maxBatchBytes }) {
      const { GroupShard }: typeof Machine = require('../group-shard.js')
      return new GroupShard({ settings, budget, maxBatchBytes, randomUuid: randomUUID })
    },
    replay(shard, { key, value, producerId }) {
      const decode: typeof Codec.decodeRecord = (decodeRecord ??=
        require('../records/record-codec.js').decodeRecord)
      shard.replay(decode(key, value), producerId)
    },
    replayMarker: (shard, marker) => shard.replayMarker(marker),
    start: (shard, image, now) => shard.onLoaded(image, now),
    discard: (shard) => budget.remove(shard.state),
  }
}
