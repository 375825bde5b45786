import test from 'ava'
import fc from 'fast-check'
import { CrashTest } from '../support/crash.mjs'

test('sixty kills in a row lose and double nothing', async (t) => {
  const crash = await CrashTest.start(t)
  for (const records of fc.sample(fc.integer({ min: 1, max: 2000 }), { seed: 1, numRuns: 60 })) {
    await crash.loadAndKill(records)
    await crash.start()
  }
  await crash.check()
})
