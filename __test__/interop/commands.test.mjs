import test from 'ava'
import { startKafka } from '#scripts/jvm/kafka.js'
import { allSuites, SUITE_SETTINGS } from '../cli/suites/all.mjs'

let kafka

test.before(async () => {
  kafka = await startKafka({ config: SUITE_SETTINGS })
})

test.after.always(() => kafka?.stop())

allSuites(test, () => kafka.address)
