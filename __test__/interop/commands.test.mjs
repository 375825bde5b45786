import test from 'ava'
import { DeleteTopicsApi, ListTransactionsApi } from '#dist/protocol/generated/apis.js'
import { startKafka } from '#scripts/jvm/kafka.js'
import { allSuites, SUITE_SETTINGS } from '../cli/suites/all.mjs'
import { hangingTransactionCase } from '../cli/suites/transactions.mjs'
import { ask } from '../support/ask.mjs'
import { until } from '../support/until.mjs'

let kafka

test.before(async () => {
  kafka = await startKafka({ config: SUITE_SETTINGS })
})

test.after.always(() => kafka?.stop())

allSuites(test, () => kafka.address)

hangingTransactionCase(
  test,
  () => kafka.address,
  async () => {
    const topics = [{ name: '__transaction_state' }]
    await ask(kafka.address, DeleteTopicsApi, 6, { topics, timeoutMs: 30_000 })
    await until(async () => {
      const { transactionStates } = await ask(kafka.address, ListTransactionsApi, 0)
      return transactionStates.length === 0
    })
  },
)
