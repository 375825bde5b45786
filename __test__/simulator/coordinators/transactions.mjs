// Transactional producers of both generations, and a reader of what they commit.

import { DeleteTopicsApi } from '#dist/protocol/generated/apis.js'

import { COORDINATOR_SETTINGS, hasLostRecords, OFFSETS, Operator, STATE } from './cluster.mjs'
import { readCommitted } from './committed-reader.mjs'
import { Replay } from './replay.mjs'
import { TransactionHistory } from './transaction-history.mjs'
import { PASSING_TOPIC, runProducers, TOPIC } from './transactional-producer.mjs'

export const transactions = {
  name: 'transactions',

  rareStates: [
    'a commit in doubt has lost',
    'a live shard of __consumer_offsets is compared with its log',
    'a live shard of __transaction_state is compared with its log',
    'a write after its abort is turned away',
    'EndTxn: COORDINATOR_NOT_AVAILABLE',
    'EndTxn: PRODUCER_FENCED',
    'OffsetFetch: UNSTABLE_OFFSET_COMMIT',
    'Produce: CONCURRENT_TRANSACTIONS',
  ],

  config: (random) => ({
    ...COORDINATOR_SETTINGS,
    'klamm.transaction.version': random.pick([1, 2, 2, 2]),
  }),

  async start(world) {
    const { random } = world
    const operator = new Operator(world)
    await operator.createTopic(TOPIC, 2)
    if (random.chance(0.3)) await operator.createTopic(PASSING_TOPIC, 1)
    const offsets = new Replay(world, await operator.createCoordinator(OFFSETS))
    const history = new TransactionHistory(world, await operator.createCoordinator(STATE))
    const run = { world, history, offsets, isStopping: false, isOver: false }
    const recreate = async () => {
      await operator.ask(DeleteTopicsApi, 5, { topicNames: [PASSING_TOPIC], timeoutMs: 1000 })
      await operator.createTopic(PASSING_TOPIC, 1)
    }
    const hasSecond = world.broker(1).config.get('klamm.transaction.version') === 2
    const generations = hasSecond ? [random.pick([1, 2]), random.pick([1, 2, 2])] : [1, 1]
    const writers = Promise.all([
      ...generations.map((generation, slot) => runProducers(run, slot, generation)),
      operator.operate(world.ledger(PASSING_TOPIC, 0) ? [recreate] : []),
    ]).catch(world.fail)
    const watchers = Promise.all([
      readCommitted(run),
      offsets.watch(run),
      history.states.watch(run),
    ]).catch(world.fail)

    return {
      async finish() {
        run.isStopping = true
        await writers
        await world.until(() => (hasLostRecords(world) ? undefined : unfinished(run)))
        run.isOver = true
        await watchers
        history.checkOutcomes()
        history.checkMarkers()
      },
    }
  },
}

/** The producers have left their last transactions to the coordinator's timeout. */
function unfinished({ world, history }) {
  for (const { transactionalId, status } of history.states.catchUp().transactions.values()) {
    if (/^(Ongoing|Prepare)/.test(status)) return `${transactionalId} is still ${status}`
  }
  for (const ledger of world.checker.liveLedgers()) {
    const log = ledger.logOf(ledger.state.leader)
    const offset = log?.producers.firstUnstableOffset(log.highWatermark)
    if (offset !== -1) return `a transaction hangs in ${ledger.title}, from offset ${offset}`
  }
  return undefined
}
