import test from 'ava'

import { ANONYMOUS_IS_SUPER, listAcls } from '../../support/acls.mjs'
import { startTestBroker } from '../../support/broker.mjs'
import { toolAt } from './tool.mjs'

test("Kafka's AclCommand adds, lists and removes ACLs", async (t) => {
  const broker = await startTestBroker(t, { config: ANONYMOUS_IS_SUPER })
  const { run } = toolAt(t, 'org.apache.kafka.tools.AclCommand', broker.address)
  const client = await broker.connect()
  const rights =
    '--allow-principal User:alice --allow-host 10.0.0.0/8 --topic orders- --resource-pattern-type prefixed'

  await run(`--add ${rights} --consumer --group billing-`)
  t.is((await listAcls(client)).length, 3)

  const listed = await run('--list --topic orders-eu --resource-pattern-type match')
  t.regex(listed, /resourceType=TOPIC, name=orders-, patternType=PREFIXED/)
  t.regex(listed, /principal=User:alice, host=10\.0\.0\.0\/8, operation=READ, permissionType=ALLOW/)
  t.notRegex(listed, /GROUP/)

  await run(`--remove --force ${rights} --operation Read --operation Describe`)
  t.like(await listAcls(client), [{ resourceName: 'billing-' }])
  t.is((await listAcls(client)).length, 1)
})
