import test from 'ava'
import { startKafkaCluster } from '#scripts/jvm/kafka.js'
import { SEVERAL_SETTINGS, severalBrokersSuite } from '../cli/suites/several-brokers.mjs'
import { cliAt } from '../support/cli.mjs'

let kafka

test.before(async () => {
  // Only the first is a controller, so that the other two may both be down.
  kafka = await startKafkaCluster({ brokers: 1, config: SEVERAL_SETTINGS })
  await kafka.addBroker()
  await kafka.addBroker()
})

test.after.always(() => kafka?.close())

severalBrokersSuite(test, () => kafka)

test.serial('health tells that Kafka has lost its controller', async (t) => {
  await kafka.broker(1).kill()
  const { code, stdout } = await cliAt(t, kafka.broker(2).address).run('cluster health')
  t.is(code, 6)
  t.regex(stdout, /^No controller answers\.\nBroker 1 is unreachable: .*ECONNREFUSED/m)
})
