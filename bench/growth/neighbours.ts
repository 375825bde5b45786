// The paced load's p99, alone and beside other work on the same broker.

import type { Deployment, Layout } from '../deployment.js'
import { lower } from '../figures.js'
import type { RoundReport } from '../generator.js'
import { PARTITIONS_PER_MEMBER, settleGroup } from '../groups/settle-group.js'
import { PROTOCOLS, SETTLE_LAYOUT } from '../groups/settle.js'
import { PACED } from '../loads.js'
import type { Run } from '../run.js'
import { alternate, median } from '../statistics.js'
import { Traffic } from '../traffic.js'
import { LongLog } from './long-log.js'

/** One piece of the other work. It is repeated for as long as a round lasts. */
type Neighbour = () => Promise<unknown>

export function measureBesideColdReader(run: Run, load: string, bytes: number): Promise<void> {
  return measureBeside(run, load, {}, async (deployment) => {
    const { log } = await LongLog.write(run, deployment, bytes)
    await log.evict()
    return () => log.read().then(() => log.evict())
  })
}

export function measureBesideRebalance(run: Run, load: string, members: number): Promise<void> {
  return measureBeside(run, load, SETTLE_LAYOUT, async (deployment) => {
    const partitions = members * PARTITIONS_PER_MEMBER
    const topic = await deployment.topics.create(load, { partitions })
    return async () => {
      for (const protocol of PROTOCOLS) await settleGroup(deployment, topic, protocol)
    }
  })
}

function measureBeside(
  run: Run,
  load: string,
  layout: Layout,
  prepare: (deployment: Deployment) => Promise<Neighbour>,
): Promise<void> {
  return run.inTurn(load, layout, async (deployment) => {
    const neighbour = await prepare(deployment)
    await neighbour()
    const traffic = await Traffic.open(run, { ...PACED, name: load }, deployment)
    await traffic.warmUp()
    const rounds = await alternate([undefined, neighbour], run.options.rounds, (other) =>
      traffic.measure(other && ((offer) => keepBusy(other, offer))),
    )
    const [alone = NaN, beside = NaN] = rounds.map((it) => median(it.map((r) => r.p99LatencyUs)))
    return [
      lower('p99 alone, µs', alone),
      lower('p99 beside it, µs', beside),
      lower('times the p99 alone', beside / alone),
    ]
  })
}

async function keepBusy(neighbour: Neighbour, offer: () => Promise<RoundReport>) {
  let isOver = false
  const isBusy = () => !isOver
  const repeat = async () => {
    while (isBusy()) await neighbour()
  }
  const [report] = await Promise.all([offer().finally(() => (isOver = true)), repeat()])
  return report
}
