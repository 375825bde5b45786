// Kafka's TransactionalMessageCopier, which aborts a third of its transactions, under kill -9.

import test from 'ava'

import { DescribeTransactionsApi } from '#dist/protocol/generated/apis.js'

import { startProcesses, upBrokers } from '../../interop/cluster/rig.mjs'
import { ask } from '../../support/ask.mjs'
import { cliAt } from '../../support/cli.mjs'
import { asInput } from '../../support/record-lines.mjs'
import { until } from '../../support/until.mjs'
import { coordinatorOf, GROUP, leaderOf, mend, TRANSACTION } from './brokers.mjs'
import { JavaApplication } from './java-application.mjs'
import { countsIn, followLines, readLines } from './readers.mjs'

const ID = 'copier'
const KEYS = 20

const killCoordinator =
  (keyType) =>
  async ({ cluster }) => {
    await (await coordinatorOf(cluster, keyType, ID)).kill()
  }

async function restartCopier({ copier, startCopier }) {
  await copier.kill()
  startCopier()
}

/** Each comes amid a transaction. A broker stays down until the others have finished the copy. */
const FAULTS = {
  'the copier': restartCopier,
  'the leader of the partition being written': async ({ cluster }, partition) => {
    await (await leaderOf(cluster, 'output', partition)).kill()
  },
  'the transaction coordinator': killCoordinator(TRANSACTION),
  'the group coordinator': killCoordinator(GROUP),
  'the copier and its coordinator': (run) =>
    Promise.all([restartCopier(run), killCoordinator(TRANSACTION)(run)]),
  'every broker': ({ cluster }) => Promise.all(cluster.brokers.map((broker) => broker.kill())),
}

/** A partition of the output that is in the copier's open transaction. */
async function partitionBeingWritten(cluster) {
  const { address } = await coordinatorOf(cluster, TRANSACTION, ID)
  const answer = await ask(address, DescribeTransactionsApi, 0, { transactionalIds: [ID] })
  const [{ transactionState, topics }] = answer.transactionStates
  return transactionState === 'Ongoing' && topics.find(({ topic }) => topic === 'output')
}

const copiesExactlyOnce = test.macro(async (t, { records, transactionSize, generation }) => {
  const cluster = await startProcesses(t, { config: { 'klamm.transaction.version': generation } })
  const brokerList = cluster.bootstrapServers.join()
  const cli = cliAt(t, brokerList)
  await cli.ok('topics create input --partitions 3 --replication-factor 3')
  await cli.ok('topics create output --partitions 3 --replication-factor 3')
  const copier = await JavaApplication.prepare(t, 'Copier')
  const startCopier = () =>
    copier.start(
      'org.apache.kafka.tools.TransactionalMessageCopier',
      `--broker-list=${brokerList}`,
      '--input-topic=input',
      // Required, though a group has no use for it.
      '--input-partition=0',
      '--output-topic=output',
      `--consumer-group=${ID}`,
      `--transactional-id=${ID}`,
      `--transaction-size=${transactionSize}`,
      '--enable-random-aborts',
      '--group-mode',
      '--use-group-metadata',
    )
  const input = Array.from(
    { length: records },
    (_, index) => `key${index % KEYS} ${Math.floor(index / KEYS) + 1}`,
  )
  const copied = followLines(t, cluster, 'output')

  // The copier ends where its input did at its start, so each fault has a share of the input.
  const share = Math.ceil(records / Object.keys(FAULTS).length)
  for (const [round, [victim, fault]] of Object.entries(FAULTS).entries()) {
    t.log(`Killing ${victim}`)
    const [from, to] = [round * share, Math.min((round + 1) * share, records)]
    await cli.ok(['produce', 'input', '-K', ' '], { input: asInput(input.slice(from, to)) })
    startCopier()
    // By the copier's own word, since the reader may be behind.
    await copier.until(() => /"totalProcessed":[1-9]/.test(copier.output))
    const { partitions } = await copier.until(() => partitionBeingWritten(cluster))
    await fault({ cluster, copier, startCopier }, partitions[0])
    t.true(copied.length < to, 'The fault came before the end')
    if (upBrokers(cluster).length === 0) await mend(cluster)
    // The deadline is for each step, so that a slow machine is not taken for a stall.
    while (copied.length < to) {
      const { length } = copied
      await until(() => copied.length > length)
    }
    await copier.untilDone()
    await mend(cluster)
  }

  t.deepEqual(countsIn(copied), countsIn(input))
  t.deepEqual(countsIn(await readLines(cluster, 'output')), countsIn(input))
  t.true((await readLines(cluster, 'output', 'read_uncommitted')).length > records)
  t.deepEqual((await cli.json('transactions list --open')).open, [])
})

test.serial('100,000 records are copied exactly once', copiesExactlyOnce, {
  records: 100_000,
  transactionSize: 200,
  generation: 2,
})

test.serial('the first generation copies exactly once too', copiesExactlyOnce, {
  records: 12_000,
  transactionSize: 25,
  generation: 1,
})
