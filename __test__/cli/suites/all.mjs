// The cases that must hold against Klamm and against Kafka alike.
import { clusterSuite } from './cluster.mjs'
import { configsSuite } from './configs.mjs'
import { groupsSuite } from './groups.mjs'
import { recordsSuite } from './records.mjs'
import { topicsSuite } from './topics.mjs'
import { transactionsSuite } from './transactions.mjs'

/** Those of the one broker that all suites share. */
export const SUITE_SETTINGS = {
  'group.initial.rebalance.delay.ms': 0,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
}

export function allSuites(test, addressOf) {
  clusterSuite(test, addressOf)
  topicsSuite(test, addressOf)
  configsSuite(test, addressOf)
  groupsSuite(test, addressOf)
  recordsSuite(test, addressOf)
  transactionsSuite(test, addressOf)
}
