import { ListOffsetsApi } from '#dist/protocol/generated/apis.js'

import { higher, lower } from '../figures.js'
import { assertNoError } from '../groups/member.js'
import { Link } from '../link.js'
import type { Run } from '../run.js'
import { median } from '../statistics.js'
import type { Topic } from '../topics.js'
import { timeMs } from '../until.js'
import { LongLog, megabytesPerSecond } from './long-log.js'
import { timeRestartMs } from './restart.js'

const LOOK_UPS = 50
const MAX_TIMESTAMP = -3

export function measureLog(run: Run, load: string, bytes: number): Promise<void> {
  return run.inTurn(load, {}, async (deployment) => {
    const { log, written } = await LongLog.write(run, deployment, bytes)
    const restartMs = await timeRestartMs(deployment, [log.topic], 'kill')
    await log.evict()
    const lookUpsMs = await timeLookUpsMs(log.topic)
    await log.evict()
    const read = await log.read()
    if (read.records !== written.records) {
      throw new Error(`${written.records} records were acknowledged, but ${read.records} read`)
    }
    return [
      higher('write, MB/s', megabytesPerSecond(written)),
      lower('restart after kill -9, ms', restartMs),
      lower('cold time look-up, median, ms', median(lookUpsMs)),
      lower('cold time look-up, longest, ms', Math.max(...lookUpsMs)),
      higher('cold read, MB/s', megabytesPerSecond(read)),
    ]
  })
}

/** For times spread evenly over the log. */
async function timeLookUpsMs({ name, leaderAddress }: Topic): Promise<number[]> {
  const link = new Link(leaderAddress)
  const lookUp = async (timestamp: number) => {
    const topics = [{ name, partitions: [{ partitionIndex: 0, timestamp }] }]
    const answer = await link.send(ListOffsetsApi, 7, { replicaId: -1, topics })
    const found = answer.topics[0]?.partitions[0]
    if (found !== undefined) assertNoError('ListOffsets', found)
    if (found !== undefined && found.timestamp >= Math.max(0, timestamp)) return found.timestamp
    throw new Error(`The broker found no record from the time ${timestamp} on`)
  }
  try {
    const first = await lookUp(0)
    const span = (await lookUp(MAX_TIMESTAMP)) - first
    const times: number[] = []
    for (let step = 1; step <= LOOK_UPS; step++) {
      times.push(await timeMs(() => lookUp(first + Math.floor((span * step) / (LOOK_UPS + 1)))))
    }
    return times
  } finally {
    link.close()
  }
}
