import { startBroker } from '#dist/index.js'
import { FindCoordinatorApi, InitProducerIdApi } from '#dist/protocol/generated/apis.js'
import { startKafka } from '#scripts/jvm/kafka.js'

import { connect } from '../../support/client.mjs'
import { until } from '../../support/until.mjs'
import { CONFIG as GROUP_CONFIG } from './cases/groups/index.mjs'

const SHARED_CONFIG = {
  'node.id': 1,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
  'group.initial.rebalance.delay.ms': 0,
  ...GROUP_CONFIG,
}
const POLL_INTERVAL_MS = 50

export async function startOracle({ config: own, ...options } = {}) {
  const config = {
    ...SHARED_CONFIG,
    ...own,
    'transaction.abort.timed.out.transaction.cleanup.interval.ms': 100,
    'share.coordinator.state.topic.num.partitions': 1,
  }
  const kafka = await startKafka({ ...options, config })
  try {
    await awaitCoordinators(kafka.address)
    return kafka
  } catch (error) {
    await kafka.stop()
    throw error
  }
}

export async function startKlamm({ config, moreListeners = [] } = {}) {
  const listeners = ['PLAINTEXT://127.0.0.1:0', ...moreListeners].join(',')
  const broker = await startBroker({
    config: { ...SHARED_CONFIG, 'klamm.profile': 'production', ...config, listeners },
  })
  return { address: broker.bootstrapServers[0], stop: () => broker.stop() }
}

/** Kafka sets up its coordinators on first use, and refuses requests until they have loaded. */
async function awaitCoordinators(address) {
  const client = await connect(address)
  const transaction = { transactionalId: 'warm-up', transactionTimeoutMs: 1000 }
  try {
    await until(async () => {
      const answers = await Promise.all([
        client.send(FindCoordinatorApi, 3, { key: 'warm-up', keyType: 0 }),
        client.send(FindCoordinatorApi, 3, { key: 'warm-up', keyType: 1 }),
        client.send(InitProducerIdApi, 3, transaction),
      ])
      return answers.every(({ errorCode }) => errorCode === 0)
    }, POLL_INTERVAL_MS)
  } finally {
    await client.close()
  }
}
