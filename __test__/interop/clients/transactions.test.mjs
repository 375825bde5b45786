import test from 'ava'

import { startBroker } from '#dist/index.js'

import { transactionalClientsSuite } from './transactional-clients.mjs'

let broker

test.before(async () => {
  broker = await startBroker({ config: { 'group.initial.rebalance.delay.ms': 0 } })
})

test.after.always(() => broker?.stop())

transactionalClientsSuite(test, () => broker.bootstrapServers[0])
