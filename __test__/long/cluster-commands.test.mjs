import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { startKafkaCluster } from '#scripts/jvm/kafka.js'
import { SEVERAL_SETTINGS, severalBrokersSuite } from '../cli/suites/several-brokers.mjs'
import { toolAt } from '../interop/tools/tool.mjs'
import { cliAt } from '../support/cli.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

let kafka

test.before(async () => {
  // Only the first is a controller, so that the other two may both be down.
  kafka = await startKafkaCluster({ brokers: 1, config: SEVERAL_SETTINGS })
  await kafka.addBroker()
  await kafka.addBroker()
})

test.after.always(() => kafka?.close())

severalBrokersSuite(test, () => kafka)

test.serial("Kafka's own tool reads the JSON of reassign", async (t) => {
  const { address } = kafka.broker(1)
  const cli = cliAt(t, address)
  await cli.ok('topics create shared --partitions 3 --replication-factor 1')
  await cli.ok('cluster health --wait 60')
  const file = join(scratchFolder(t), 'plan.json')
  writeFileSync(file, await cli.ok('cluster reassign --spread 1 --topic shared --dry-run --json'))
  const tool = toolAt(t, 'org.apache.kafka.tools.reassign.ReassignPartitionsCommand', address)
  const output = await tool.run(`--execute --reassignment-json-file ${file}`)
  t.regex(output, /Successfully started partition reassignments? for shared-/)
})

test.serial('health tells that Kafka has lost its controller', async (t) => {
  await kafka.broker(1).kill()
  const { code, stdout } = await cliAt(t, kafka.broker(2).address).run('cluster health')
  t.is(code, 6)
  t.regex(stdout, /^No controller answers.*\nBroker 1 is unreachable: .*ECONNREFUSED/m)
})
