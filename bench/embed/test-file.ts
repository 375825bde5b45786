// A test file's life, as a process. Takes settings as JSON and the name of the function that starts
// Klamm, and prints KitTimes.

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

import type * as Klamm from '#dist/index.js'

import type { KitTimes } from './loads.js'
import type * as Use from './use.js'

const TOPICS = { orders: { partitions: 3 }, invoices: { partitions: 3 } }

type Start = 'startBroker' | 'startCluster'

async function timed<Result>(act: () => Promise<Result>): Promise<[ms: number, Result]> {
  const startedAt = performance.now()
  const result = await act()
  return [performance.now() - startedAt, result]
}

async function timeKit(config: Record<string, string>, name: Start): Promise<KitTimes> {
  const start = (dataDir?: string): Promise<Klamm.Broker | Klamm.Cluster> => {
    const klamm: typeof Klamm = require('#dist/index.js')
    return klamm[name]({ topics: TOPICS, config, dataDir })
  }
  const [firstStartMs, kafka] = await timed(start)

  // Only now, so that KafkaJS loads none of Node's modules on Klamm's behalf.
  const { use }: typeof Use = require('./use.js')
  const timeReset = async (): Promise<number> => {
    await use(kafka.bootstrapServers, Object.keys(TOPICS))
    await kafka.waitForNoLag('readers')
    const [ms] = await timed(() => kafka.reset())
    const left = await kafka.read('orders')
    if (left.length > 0) throw new Error(`A reset left ${left.length} records`)
    return ms
  }
  const resetMs = [await timeReset(), await timeReset()] as const
  await kafka.stop()

  const [secondStartMs, another] = await timed(start)
  await another.stop()

  const dataDir = mkdtempSync(join(tmpdir(), 'klamm-bench-'))
  try {
    const [keptStartMs, kept] = await timed(() => start(dataDir))
    await kept.stop()
    return { startMs: [firstStartMs, secondStartMs], keptStartMs, resetMs }
  } finally {
    rmSync(dataDir, { recursive: true })
  }
}

const [settings = '{}', name] = process.argv.slice(2)
void timeKit(JSON.parse(settings), name as Start).then((times) =>
  console.log(JSON.stringify(times)),
)
