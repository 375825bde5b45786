// One run: rounds of faults under traffic, a recovery after each, and the verdict.

import { existsSync, mkdtempSync } from 'node:fs'
import { cp, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'

import { alarmsOf, finish } from '../interop/cluster/check.mjs'
import { untilDeciding } from '../interop/cluster/faults.mjs'
import { tryCreateTopic, untilEveryPartition, untilInSync } from '../interop/cluster/rig.mjs'
import { Random } from '../support/random.mjs'
import { checkHistory, describeAnomaly } from './checker/check.mjs'
import { shortfallsOf, tally } from './checker/progress.mjs'
import { PARTITIONS, Workload } from './clients/workload.mjs'
import { startBehind } from './cluster.mjs'
import { FAULTS, SURVIVABLE } from './faults/faults.mjs'
import { Network } from './faults/network.mjs'
import { untilRecovered } from './patience.mjs'

/** The history is checked each time that it has grown by this factor, which takes linear time. */
const CHECK_GROWTH = 1.3

/**
 * `rounds` are as `planRounds` gives them, and none begins after `minutes`. Gives `counts`, the
 * `allowed` anomalies and the `failures`, of which the last names the folder with the evidence.
 */
export async function runChaos({ seed, rounds, minutes = Infinity, log = () => {}, ...settings }) {
  const network = new Network(new Random(seed))
  const traffic = new Workload({ isFull: true })
  let cluster
  try {
    cluster = await startBehind(network, settings)
    const run = { cluster, network, traffic, log, sessionMs: settings.sessionMs }
    const failures = []
    try {
      await begin(run, seed)
      await playRounds(run, rounds, performance.now() + minutes * 60_000)
    } catch (error) {
      failures.push(error.stack)
    }
    await traffic.close()
    return await judge(run, failures)
  } finally {
    await Promise.all([traffic.close(), cluster?.close()])
    network.close()
  }
}

async function begin({ cluster, traffic }, seed) {
  for (const topic of traffic.topics) {
    await untilRecovered(async () => {
      const error = await tryCreateTopic(cluster.brokers, topic, PARTITIONS, [])
      return error !== 'NONE' && error !== 'TOPIC_ALREADY_EXISTS' && `CreateTopics gets ${error}`
    })
  }
  await traffic.start(cluster.advertised, seed)
  await untilInSync(cluster)
}

async function playRounds(run, rounds, endMs) {
  const { cluster, traffic } = run
  const { events } = traffic.history
  let checkedCount = 0
  for (const round of rounds) {
    await playRound(run, round)
    // Before the recovery, since the network stands still while a long history is checked.
    if (events.length > checkedCount * CHECK_GROWTH) {
      checkedCount = events.length
      if (checkHistory(events, { isFinished: false }).forbidden.length > 0) return
    }
    const healedMs = performance.now()
    await untilDeciding(run)
    // Again, and after new writes: the next round may destroy a copy of each record.
    await untilInSync(cluster)
    for (const { server } of cluster.brokers) server.assertRunning()
    const seconds = ((performance.now() - healedMs) / 1000).toFixed(1)
    note(run, 'recovered', `in ${seconds} s; the last step: ${traffic.slowestDuty}`)
    if (performance.now() > endMs) break
  }
  await finish(run)
}

async function playRound(run, round) {
  const { cluster, network, traffic, sessionMs } = run
  const mustFlow = round.length === 1 && SURVIVABLE.has(round[0].name)
  // An election that ZooKeeper's death cuts short would be a second fault.
  if (mustFlow) await untilEveryPartition(cluster, (p) => p.leaderId === p.replicaNodes[0])
  const controller = await cluster.controller()
  const targets = [controller, ...cluster.brokers.filter((broker) => broker !== controller)]
  const plays = round.map(async ({ name, target, start, length }) => {
    const [broker, ...others] = [...targets.slice(target), ...targets.slice(0, target)]
    const fault = `${name}, broker ${broker.id}${target === 0 ? ' (the controller)' : ''}`
    await delay(start * sessionMs)
    note(run, 'fault', fault)
    const end = await FAULTS[name].begin({ cluster, network, broker, others })
    await delay(length * sessionMs)
    if (mustFlow) await traffic.untilFlowing()
    await end()
    note(run, 'healed', fault)
  })
  // So that no fault is still at work when the cluster is closed.
  await Promise.allSettled(plays)
  await Promise.all(plays)
}

function note({ traffic, log }, type, detail) {
  traffic.history.add({ type, detail })
  log(`${type.padEnd(9)} ${detail}`)
}

async function judge({ cluster, traffic: { history, isFinished } }, errors) {
  const { forbidden, allowed } = checkHistory(history.events, { isFinished })
  const counts = tally(history.events)
  const failures = [...forbidden.map(describeAnomaly), ...errors, ...alarmsOf(cluster)]
  if (failures.length === 0) failures.push(...shortfallsOf(counts))
  if (failures.length > 0) {
    const folder = await keepEvidence(cluster, history, failures)
    failures.push(`The history, the logs and the data folders are in ${folder}`)
  }
  return { counts, allowed, failures }
}

async function keepEvidence({ brokers, zookeeper }, history, failures) {
  const folder = mkdtempSync(join(tmpdir(), 'klamm-chaos-'))
  await writeFile(join(folder, 'failures.txt'), `${failures.join('\n')}\n`)
  await writeFile(join(folder, 'history.jsonl'), history.lines())
  await Promise.all(brokers.map((broker) => broker.kill()))
  for (const { id, output, dataDir } of brokers) {
    await writeFile(join(folder, `broker-${id}.log`), output)
    if (existsSync(dataDir)) await cp(dataDir, join(folder, `data-${id}`), { recursive: true })
  }
  for (const { id, process: server } of zookeeper.servers) {
    await writeFile(join(folder, `zookeeper-${id}.log`), server.output)
  }
  return folder
}
