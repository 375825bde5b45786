// Kafka Streams with a repartition topic, a RocksDB store and exactly_once_v2.

import test from 'ava'

import { startProcesses } from '../../interop/cluster/rig.mjs'
import { cliAt } from '../../support/cli.mjs'
import { asInput } from '../../support/record-lines.mjs'
import { mend } from './brokers.mjs'
import { JavaApplication } from './java-application.mjs'
import { countsIn, followLines, readLines } from './readers.mjs'

const WORDS = 50
const SENTENCES_AT_A_TIME = 5
const WRITE_INTERVAL_MS = 20
const MAX_UNCOUNTED_WORDS = 2000

/** Writes sentences until `stop()`, so that every fault meets open transactions. */
function writeSentences(t, cli, counted) {
  const writer = cli.spawn(['produce', 'sentences', '-K', ':'])
  const words = { total: 0, counts: {} }
  const nextWord = () => {
    const word = `word${words.total++ % WORDS}`
    words.counts[word] = (words.counts[word] ?? 0) + 1
    return word
  }
  const nextSentence = () => `${words.total}:${nextWord()} ${nextWord()} ${nextWord()}`
  const timer = setInterval(() => {
    if (words.total - counted.length > MAX_UNCOUNTED_WORDS) return
    writer.child.stdin.write(asInput(Array.from({ length: SENTENCES_AT_A_TIME }, nextSentence)))
  }, WRITE_INTERVAL_MS)
  t.teardown(() => clearInterval(timer))
  const stop = async () => {
    clearInterval(timer)
    writer.child.stdin.end()
    const { code, stderr } = await writer.ended
    t.is(code, 0, stderr)
  }
  return { words, stop }
}

test('word counts stay exact through the kill of brokers and of the application', async (t) => {
  const cluster = await startProcesses(t)
  const brokerList = cluster.bootstrapServers.join()
  const cli = cliAt(t, brokerList)
  await cli.ok('topics create sentences --partitions 3 --replication-factor 3')
  await cli.ok('topics create counts --partitions 3 --replication-factor 3')
  const streams = await JavaApplication.prepare(t, 'Streams', 'WordCounts.java')
  const start = () => streams.start('WordCounts', brokerList, 'state')
  start()
  const counted = followLines(t, cluster, 'counts')
  const { words, stop } = writeSentences(t, cli, counted)
  const untilCaughtUp = () => {
    const { total } = words
    return streams.until(() => counted.length > total)
  }
  await untilCaughtUp()

  // Between them they have every role: leaders, both coordinators and the controller.
  for (const broker of cluster.brokers) {
    await broker.kill()
    await untilCaughtUp()
    await mend(cluster)
    await untilCaughtUp()
  }

  // Streams trusts no store after a crash, and builds it again from the changelog.
  await streams.kill()
  start()
  await untilCaughtUp()

  await stop()
  await streams.until(() => counted.length >= words.total)
  t.deepEqual(countsIn(counted), words.counts)
  t.deepEqual(countsIn(await readLines(cluster, 'counts')), words.counts)
  const topics = await cli.ok('topics list')
  t.regex(topics, /words-counts-repartition/)
  t.regex(topics, /words-counts-changelog/)
})
