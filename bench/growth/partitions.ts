import { MetadataApi, ProduceApi } from '#dist/protocol/generated/apis.js'

import { smallBatch } from '../client.js'
import { CLUSTER_BROKERS, type Deployment } from '../deployment.js'
import { lower, type Reading } from '../figures.js'
import { assertNoError } from '../groups/member.js'
import { ask, Link, REQUEST_TIMEOUT_MS } from '../link.js'
import { idlePercents } from '../resources.js'
import type { Run } from '../run.js'
import { mean, median } from '../statistics.js'
import { METADATA_VERSION, type Topic } from '../topics.js'
import { timeMs } from '../until.js'
import { openDescriptors, residentMib } from '../usage.js'
import { timeRestartMs } from './restart.js'

const PARTITIONS_PER_TOPIC = 100
const METADATA_REQUESTS = 100

export function measurePartitions(run: Run, load: string, partitions: number): Promise<void> {
  return run.inTurn(load, {}, async (deployment) => {
    const { topics, readings } = await populate(deployment, partitions, 1)
    const metadata = await timeMetadata(deployment)
    const [idlePercent = NaN] = await idlePercents(run, [deployment.first.pid])
    return [
      ...readings,
      ...metadata,
      lower('idle, % of a core', idlePercent),
      ...footprint('', deployment.first.pid),
      lower('restart after kill -9, ms', await timeRestartMs(deployment, topics, 'kill')),
      lower('restart after a clean stop, ms', await timeRestartMs(deployment, topics, 'stop')),
    ]
  })
}

/** One broker leads everything, so the other two only follow. */
export function measureFollowers(run: Run, load: string, partitions: number): Promise<void> {
  return run.inTurn(load, { isCluster: true }, async (deployment) => {
    const { readings } = await populate(deployment, partitions, CLUSTER_BROKERS)
    const pids = deployment.brokers.map(({ pid }) => pid)
    const [leaderPercent = NaN, ...followerPercents] = await idlePercents(run, pids)
    return [
      ...readings,
      lower('idle leader, % of a core', leaderPercent),
      lower('idle follower, % of a core', mean(followerPercents)),
      ...footprint('follower, ', pids.at(-1) ?? NaN),
    ]
  })
}

/** Each partition gets a record, since a broker may put off opening its files until then. */
async function populate(deployment: Deployment, partitions: number, replicas: number) {
  const topics: Topic[] = []
  const creationMs = await timeMs(async () => {
    for (let left = partitions; left > 0; left -= PARTITIONS_PER_TOPIC) {
      const plan = { partitions: Math.min(left, PARTITIONS_PER_TOPIC), replicas }
      topics.push(await deployment.topics.request('partitions', plan))
    }
    await deployment.topics.untilServed(topics)
  })
  const records = await smallBatch()
  const writingMs = await timeMs(async () => {
    for (const { name, partitions: length, leaderAddress } of topics) {
      const partitionData = Array.from({ length }, (_, index) => ({ index, records }))
      const { responses } = await ask(leaderAddress, ProduceApi, 12, {
        acks: -1,
        timeoutMs: REQUEST_TIMEOUT_MS,
        topicData: [{ name, partitionData }],
      })
      for (const result of responses.flatMap((it) => it.partitionResponses)) {
        assertNoError('Produce', result)
      }
    }
  })
  return {
    topics,
    readings: [lower('creation, ms', creationMs), lower('a first record in each, ms', writingMs)],
  }
}

async function timeMetadata(deployment: Deployment): Promise<Reading[]> {
  const link = new Link(deployment.address)
  const askAll = async () => {
    const times: number[] = []
    while (times.length < METADATA_REQUESTS) {
      times.push(await timeMs(() => link.send(MetadataApi, METADATA_VERSION, { topics: null })))
    }
    return times
  }
  try {
    await askAll()
    const cpuBefore = deployment.cpuSeconds()
    const times = await askAll()
    const cpuMs = (deployment.cpuSecondsSince(cpuBefore) ?? NaN) * 1000
    return [
      lower('Metadata of all topics, ms', median(times)),
      lower('Metadata, broker CPU, ms', cpuMs / METADATA_REQUESTS),
    ]
  } finally {
    link.close()
  }
}

function footprint(prefix: string, pid: number): Reading[] {
  return [
    lower(`${prefix}MiB resident`, residentMib(pid, 'VmRSS')),
    lower(`${prefix}open descriptors`, openDescriptors(pid)),
  ]
}
