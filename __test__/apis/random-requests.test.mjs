import test from 'ava'
import fc from 'fast-check'

import { startTestBroker } from '../support/broker.mjs'
import { BROKER_OPTIONS, REQUESTS, sendAll } from '../support/random-requests.mjs'

test('random requests of every API and version leave the broker serving, with no error', async (t) => {
  const broker = await startTestBroker(t, BROKER_OPTIONS)
  for (const [at, requests] of REQUESTS.entries()) {
    await t.notThrowsAsync(sendAll(broker, fc.sample(requests, { seed: at, numRuns: 3 })))
  }
})
