import { connect } from '../../support/client.mjs'
import { batchOf, produce } from '../../support/requests.mjs'
import { transactionalProducer, untilStable } from '../../support/transactions.mjs'
import { rigAt } from './admin-rig.mjs'

const FENCED = 'PRODUCER_FENCED'

async function clientsAt(t, address, topic) {
  const rig = await rigAt(t, address)
  const client = await connect(address)
  t.teardown(() => client.close())
  const producer = (id, generation) => transactionalProducer(client, id, { generation })
  const read = async (flags) => {
    const printed = await rig.cli.ok(`consume ${topic} --exit-at-end ${flags}`, {})
    return printed.split('\n').slice(0, -1)
  }
  return { ...rig, client, producer, read }
}

async function rigWith(t, address, topic) {
  const rig = await clientsAt(t, address, topic)
  await rig.fill(topic, [1, 1])
  return rig
}

export function transactionsSuite(test, addressOf) {
  test.serial('consume leaves out aborted records, and ends at open ones, if asked', async (t) => {
    const { client, producer, read } = await rigWith(t, addressOf(), 'ledger')
    const [a, b] = [await producer('ledger-a', 1), await producer('ledger-b', 2)]
    await a.send('ledger', ['a aborted'])
    await b.send('ledger', ['b committed'])
    await produce(client, 'ledger', batchOf(['plain']))
    await a.send('ledger', ['a aborted too'])
    await a.abort()
    await a.send('ledger', ['a committed'])
    await b.commit()
    await b.send('ledger', ['b aborted'])
    await Promise.all([b.abort(), a.commit()])
    await untilStable(client, 'ledger')
    await a.send('ledger', ['open'])
    await produce(client, 'ledger', batchOf(['behind']))

    const committed = '--partition 0 --isolation read_committed'
    t.deepEqual(await read(committed), ['v', 'b committed', 'plain', 'a committed'])
    t.deepEqual(await read(`${committed} --offset 4`), ['a committed'])
    t.deepEqual(await read('--partition 0 --offset 7'), ['b aborted', 'open', 'behind'])
    await a.abort()
    await untilStable(client, 'ledger')
    const inGroup = await read('--group ledger --isolation read_committed')
    t.deepEqual(inGroup.toSorted(), ['a committed', 'b committed', 'behind', 'plain', 'v', 'v'])
  })

  test.serial('a transaction is listed, described and aborted by its id', async (t) => {
    const { cli, client, producer } = await rigWith(t, addressOf(), 'payments')
    const transactionalId = 'pay\u001B[2J'
    const payer = await producer(transactionalId, 1)
    const producerId = String(payer.producerId)
    const abort = ['transactions', 'abort', transactionalId]
    await cli.fails([...abort, '--yes'], 4, /no open transaction: its state is Empty/)
    const beforeMs = Date.now()
    for (const partition of [1, 0]) await payer.send('payments', ['open'], { partition })

    const { transactions, isComplete } = await cli.json('transactions list')
    t.true(isComplete)
    t.like(transactions.at(-1), { transactionalId, producerId, state: 'Ongoing' })
    t.regex(await cli.ok('transactions list'), /^pay\\u001b\[2J +\d+ +Ongoing +\d+$/m)
    const describe = ['transactions', 'describe', transactionalId]
    const { startTimeMs, ...described } = await cli.json(describe)
    t.true(startTimeMs >= beforeMs && startTimeMs <= Date.now())
    t.deepEqual(described, {
      transactionalId,
      producerId,
      producerEpoch: 0,
      state: 'Ongoing',
      timeoutMs: 60_000,
      topics: [{ topic: 'payments', partitions: [0, 1] }],
    })
    t.regex(await cli.ok(describe), /^Partitions +payments:0-1$/m)
    const open = { topic: 'payments', firstOffset: 1, producerId, state: 'Ongoing', startTimeMs }
    t.deepEqual(await cli.json('transactions list --open'), {
      open: [0, 1].map((partition) => ({ ...open, partition, transactionalId })),
      isComplete: true,
    })

    await cli.fails(abort, 2, /in 2 partitions, and fence its producer\?.*--yes/)
    t.deepEqual(await cli.json([...abort, '--yes']), { aborted: { transactionalId, producerId } })
    t.like(await cli.json('transactions list --topic payments'), { open: { length: 0 } })
    t.is((await untilStable(client, 'payments')).abortedTransactions.length, 1)
    t.is(await payer.commit(), FENCED)
  })

  test.serial("abort takes a partition's oldest transaction, and no other", async (t) => {
    const { cli, producer } = await rigWith(t, addressOf(), 'refunds')
    const [newer, older] = [await producer('refunds-a', 1), await producer('refunds-b', 2)]
    await older.send('refunds', ['older'])
    await newer.send('refunds', ['newer'])
    const printed = await cli.ok('transactions abort --topic refunds --partition 0 --yes')
    t.is(printed, 'Aborted the transaction of "refunds-b".\n')
    t.not(await older.commit(), 'NONE')
    t.is(await newer.commit(), 'NONE')
  })

  test.serial('abort spares a transaction that began during the question', async (t) => {
    const { cli, producer } = await rigWith(t, addressOf(), 'slow-answer')
    const busy = await producer('busy', 1)
    await busy.send('slow-answer', ['first'])
    const { child, ended } = cli.spawn('transactions abort busy', { terminal: true })
    await new Promise((resolve) => child.stderr.once('data', resolve))
    await busy.commit()
    await busy.send('slow-answer', ['second'])
    child.stdin.end('y\n')
    const { code, stderr } = await ended
    t.is(code, 1)
    t.regex(stderr, /has ended meanwhile/)
    t.is(await busy.commit(), 'NONE')
  })

  test.serial('the transactions commands name what is wrong or missing', async (t) => {
    const { cli, producer } = await rigWith(t, addressOf(), 'quiet')
    await producer('reports', 1)
    await cli.fails('transactions describe report', 4, /id "report". Did you mean "reports"\?/)
    await cli.fails(['transactions', 'abort', '', '--yes'], 4, /no transactional id ""/)
    await cli.fails('transactions list --topic quite', 4, /no topic "quite"/)
    await cli.fails('transactions abort --topic quiet --partition 2', 4, /no partition 2/)
    await cli.fails('transactions abort --topic quiet --partition 1', 4, /no open transaction/)
    for (const args of ['', ' --topic quiet', ' reports --partition 0'])
      await cli.fails(`transactions abort${args}`, 2, /either a transactional id, or --topic/)
    await cli.fails('consume quiet --isolation serializable', 2, /read_committed/, {})
  })
}

/** `forget` makes the coordinator lose its log, so this case comes after all others. */
export function hangingTransactionCase(test, addressOf, forget) {
  test.serial('a hanging transaction is found and aborted', async (t) => {
    const { client, producer } = await rigWith(t, addressOf(), 'stuck')
    const forgotten = await producer('forgotten', 2)
    const producerId = String(forgotten.producerId)
    await forgotten.send('stuck', ['hanging'])
    await produce(client, 'stuck', batchOf(['behind']))
    await forget()

    const { cli, read } = await clientsAt(t, addressOf(), 'stuck')
    const listed = await cli.ok('transactions list --topic stuck')
    t.regex(listed, new RegExp(`^stuck +0 +1 +${producerId} +Hanging +- +-$`, 'm'))
    const abort = 'transactions abort --topic stuck --partition 0'
    await cli.fails(abort, 2, /the hanging transaction in stuck-0 at offset 1\?.*--yes/)
    t.deepEqual(await cli.json(`${abort} --yes`), {
      aborted: { transactionalId: null, producerId },
    })
    t.deepEqual(await read('--partition 0 --isolation read_committed'), ['v', 'behind'])
  })
}
