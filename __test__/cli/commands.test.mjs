import { rmSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { TestBroker } from '../support/broker.mjs'
import { sharedScratchFolder } from '../support/scratch-folder.mjs'
import { allSuites, SUITE_SETTINGS } from './suites/all.mjs'
import { hangingTransactionCase } from './suites/transactions.mjs'

let broker

test.before(async () => {
  broker = new TestBroker(sharedScratchFolder(), { config: SUITE_SETTINGS })
  await broker.start()
})

test.after.always(() => broker.stop())

allSuites(test, () => broker.address)

hangingTransactionCase(
  test,
  () => broker.address,
  async () => {
    await broker.stop()
    rmSync(join(broker.dataDir, '__transaction_state-0'), { recursive: true })
    await broker.start()
  },
)
