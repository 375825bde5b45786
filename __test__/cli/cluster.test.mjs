import test from 'ava'
import { startTestCluster } from '../support/cluster.mjs'
import { SEVERAL_SETTINGS, severalBrokersSuite } from './suites/several-brokers.mjs'

const teardowns = []
let cluster

test.before(async () => {
  const file = { teardown: (step) => teardowns.unshift(step) }
  cluster = await startTestCluster(file, { config: SEVERAL_SETTINGS })
})

test.after.always(async () => {
  for (const step of teardowns) await step()
})

severalBrokersSuite(test, () => cluster)
