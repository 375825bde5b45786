import test from 'ava'

import { startGuardedBroker } from '../../apis/access/rig.mjs'
import { committed } from '../../apis/groups/group-requests.mjs'
import { allow } from '../../support/acls.mjs'
import { PASSWORDS } from '../../support/sasl.mjs'
import { runKcat } from './kcat.mjs'

test('kcat produces, runs a transaction and consumes in a group with the least rights', async (t) => {
  const { address, admin, setAcls } = await startGuardedBroker(t, ['t'])
  const kcatAs = (user, args, input) => {
    const settings = [
      'security.protocol=SASL_PLAINTEXT',
      'sasl.mechanism=PLAIN',
      `sasl.username=${user}`,
      `sasl.password=${PASSWORDS[user]}`,
    ]
    return runKcat(address, [...settings.flatMap((setting) => ['-X', setting]), ...args], input)
  }
  const produce = (setting, input) =>
    kcatAs('alice', ['-P', '-t', 't', '-p', '0', '-X', setting], input)
  const consume = () =>
    kcatAs('bob', [
      '-G',
      'g',
      '-c',
      '2',
      '-X',
      'auto.offset.reset=earliest',
      '-X',
      'fetch.wait.max.ms=50',
      't',
    ])

  await t.throwsAsync(produce('acks=all', 'denied\n'), { message: /Topic authorization failed/ })
  const write = allow('alice', 'WRITE', 'TOPIC', 't')
  await setAcls(write)
  await produce('enable.idempotence=true', 'one\n')
  await t.throwsAsync(produce('transactional.id=tx', 'denied\n'), {
    message: /Transactional Id authorization failed/,
  })
  await setAcls(write, allow('alice', 'WRITE', 'TRANSACTIONAL_ID', 'tx'))
  await produce('transactional.id=tx', 'two\n')

  await setAcls(allow('bob', 'READ', 'TOPIC', 't'), allow('bob', 'READ', 'GROUP', 'g'))
  t.is(await consume(), 'one\ntwo\n')
  t.true((await committed(admin)) >= 2)
})
