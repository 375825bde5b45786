// `klamm acls`, `users` and `quotas`, and the other commands for a user with few rights.
import { until } from '../../support/until.mjs'
import { rowsOf } from './admin-rig.mjs'
import { PASSWORD } from './secured-rig.mjs'

const [USAGE, NOT_FOUND, DENIED] = [2, 4, 7]

const briefly = (acls) => {
  return acls.map((acl) => `${acl.resourceName} ${acl.permission} ${acl.operation}`).toSorted()
}

export function rightsSuite(test, rigOf) {
  test.serial('the shorthands give what a producer and a consumer need, and no more', async (t) => {
    const { cli, user } = rigOf()
    const shop = await user(t, 'shop', '--producer --topic sales --transactional-id till')
    const billing = await user(t, 'billing', '--consumer --topic sal --group bill --prefixed')
    t.deepEqual(briefly((await cli(t).json('acls list --user shop')).acls), [
      'sales Allow Create',
      'sales Allow Describe',
      'sales Allow Write',
      'till Allow Describe',
      'till Allow Write',
    ])
    await shop.ok('topics create sales')
    await shop.ok('produce sales', { input: 'one\n' })
    const consume = 'consume sales --from-beginning --max-messages 1'
    t.is(await billing.ok(`${consume} --group billing`, {}), 'one\n')
    await billing.fails('produce sales', DENIED, /Write on the topic/, { input: 'two\n' })
    await shop.fails(consume, DENIED, /Read on the topic.*klamm acls add/)
    await billing.fails(`${consume} --group other`, DENIED, /on the group/)

    t.like(await billing.json('groups describe billing'), { lag: 0 })
    t.like(await billing.json('groups list'), { groups: [{ groupId: 'billing' }] })
    await billing.ok('groups reset-offsets billing --topic sales --to-earliest --yes')
    await billing.fails('groups delete billing --yes', DENIED, /Delete on the group/)
    await billing.ok('transactions list')
    t.like(await billing.json('cluster health'), { status: 'healthy', partitions: 1 })
    t.like(await billing.json('cluster describe'), { brokers: [{ state: 'up', sizeBytes: null }] })
    await billing.fails('topics describe secret', DENIED, /Describe on the topic/)
    await billing.fails('acls list', DENIED, /Describe on the cluster/)
    await billing.fails('users list', DENIED, /Describe on the cluster/)
    await billing.fails('quotas set --user a --produce 1', DENIED, /AlterConfigs on the cluster/)
  })

  test.serial('one right is enough for the command that it is for', async (t) => {
    const { user } = rigOf()
    const only = (operation) => user(t, operation, `--operation ${operation} --topic lone`)
    const creator = await only('create')
    t.deepEqual(await creator.json('topics create lone'), { name: 'lone', isCreated: true })
    t.like(await creator.json('topics create lone --if-not-exists'), { isCreated: false })
    await creator.fails('topics create other', DENIED, /Create on the topic/)
    await (await only('alter')).ok('topics add-partitions lone --partitions 2')
    const setter = await only('alter-configs')
    await setter.ok('configs set --topic lone retention.ms=-1')
    await setter.fails('configs set --topic lone retention.ms=1', USAGE, /--yes/)
    const mover = await user(
      t,
      'mover',
      '--operation alter --cluster',
      '--operation describe --topic lone',
    )
    await mover.ok('cluster reassign --topic lone --partition 0 --replicas 1')
    await mover.ok('cluster elect-leaders')
    await (await only('delete')).ok('topics delete lone --yes')
  })

  test.serial('a list has what bears on a name, and a wide removal asks first', async (t) => {
    const { ok, json, fails } = rigOf().cli(t)
    await ok('acls add --user ann --operation READ,describe_configs --topic hr-pay --topic wiki')
    await ok(
      'acls add --principal User:ann --deny --operation all --topic hr- --prefixed --host ::1',
    )
    t.deepEqual(rowsOf(await ok('acls list --topic hr-pay --user ann')).slice(0, 2), [
      ['TYPE', 'NAME', 'PATTERN', 'PERMISSION', 'OPERATION', 'HOST', 'PRINCIPAL'],
      ['Topic', 'hr-', 'Prefixed', 'Deny', 'All', '0:0:0:0:0:0:0:1', 'User:ann'],
    ])
    const removed = async (flags) =>
      briefly((await json(`acls remove --user ann ${flags}`)).removed)
    t.deepEqual(await removed('--topic wiki --operation read'), ['wiki Allow Read'])
    await fails('acls remove --user ann', USAGE, /Remove 3 ACLs\?.*--yes/)
    t.deepEqual(await removed('--dry-run'), await removed('--yes'))
    await fails('acls remove --user ann --yes', NOT_FOUND, /unless you add --deny/)
    t.deepEqual(await removed('--deny --yes'), ['hr- Deny All'])
    t.deepEqual(await removed('--if-exists'), [])
  })

  test.serial('an ACL that could never apply is refused', async (t) => {
    const { fails } = rigOf().cli(t)
    await fails('acls add --user a --operation write --group g', USAGE, /Write does not apply/)
    await fails('acls add --user a --operation reed --topic t', USAGE, /"reed" is no operation/)
    await fails('acls add --user a --producer --topic t --group g', USAGE, /no rights on a Group/)
    await fails('acls add --user a --producer --topic logs-*', USAGE, /--prefixed/)
    await fails('acls add --user User:a --producer --topic t', USAGE, /--principal/)
    await fails('acls add --user a --topic t', USAGE, /Say what/)
    await fails('acls remove --yes', USAGE, /Say which/)
  })

  test.serial('a user changes their own password, and is deleted', async (t) => {
    const { cli, user, file } = rigOf()
    const admin = cli(t)
    const own = await user(t, 'eve', '--operation alter --cluster')
    const fresh = file('fresh')
    const changed = await own.json(`users set eve --password-file ${fresh} --iterations 5000`)
    t.false(changed.isCreated)
    const credentialsOf = async () => {
      return (await admin.json('users list')).users.find(({ name }) => name === 'eve')?.credentials
    }
    await until(async () => (await credentialsOf()).every(({ iterations }) => iterations === 5000))
    await until(async () => (await own.run('topics list')).code === DENIED)
    await cli(t, 'sasl').ok(`topics list --sasl-user eve --sasl-password-file ${fresh}`)

    const typed = { terminal: true, input: `${PASSWORD}\rother\r` }
    t.regex((await admin.run('users set eve', typed)).stderr, /two passwords differ/)
    await admin.fails(`users set eve --password-file ${file('a\nb\n')}`, USAGE, /one line/)
    await admin.ok('users delete eve --mechanism scram-sha-256 --yes')
    t.deepEqual(await credentialsOf(), [{ mechanism: 'SCRAM-SHA-512', iterations: 5000 }])
    await admin.fails('users delete ever --yes', NOT_FOUND, /Did you mean "eve"/)
    t.deepEqual(await admin.json('users delete eve --yes'), { deleted: ['eve'] })
    t.is(await credentialsOf(), undefined)
  })

  test.serial('quotas are set, listed and deleted in readable rates', async (t) => {
    const { ok, json, fails } = rigOf().cli(t)
    await ok('quotas set --user q --produce 10MiB --consume 1.5GB/s')
    await ok('quotas set --user q --default-client-id --request-time 50%')
    t.deepEqual(rowsOf(await ok('quotas list --user q')), [
      ['USER', 'CLIENT-ID', 'QUOTA', 'LIMIT'],
      ['q', '-', 'consume', '1.5 GB/s'],
      ['q', '-', 'produce', '10 MiB/s'],
      ['q', '(default)', 'request-time', '50%'],
    ])
    t.deepEqual((await json('quotas delete --user q --consume')).deleted, {
      consumer_byte_rate: 1.5e9,
    })
    await ok('quotas delete --user q --default-client-id')
    t.deepEqual((await json('quotas list')).entities, [
      { entity: { user: 'q' }, quotas: { producer_byte_rate: 10 * 1024 * 1024 } },
    ])
    await fails('quotas delete --client-id q', NOT_FOUND, /no such quota/)
    await fails('quotas set --user q', USAGE, /Say which quota/)
  })
}
