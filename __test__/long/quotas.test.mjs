// Kafka's own clients and tools, and kcat, under quotas. Only lower bounds on time are asserted.

import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

import test from 'ava'

import { runJava } from '#scripts/jvm/tools.js'

import { toolAt } from '../interop/tools/tool.mjs'
import { startTestBroker } from '../support/broker.mjs'
import { setQuotas } from '../support/quotas.mjs'
import { listOffset } from '../support/requests.mjs'

const RECORD_BYTES = 1000
const RECORDS = 1000
/** Five seconds' worth of records, of which two may pass at once. */
const RATE = (RECORDS * RECORD_BYTES) / 5
const MIN_ELAPSED_MS = 2000

async function start(t) {
  const topics = { etl: { partitions: 1 }, web: { partitions: 1 } }
  const config = { 'quota.window.num': 2, 'group.initial.rebalance.delay.ms': 0 }
  const broker = await startTestBroker(t, { topics, config })
  const admin = await broker.connect()
  const quotas = { producer_byte_rate: RATE, consumer_byte_rate: RATE }
  await setQuotas(admin, { 'client-id': 'etl' }, quotas)
  return { broker, logEnd: async (topic) => (await listOffset(admin, topic, -1)).offset }
}

async function timed(work) {
  const startMs = performance.now()
  return { ...(await work), elapsedMs: performance.now() - startMs }
}

test.serial('the Java clients are told and slowed, and their neighbours are not', async (t) => {
  const { broker, logEnd } = await start(t)
  const run = async (tool, name, line) => {
    const common = `--bootstrap-server ${broker.address} --topic ${name} --num-records ${RECORDS}`
    const args = `${common} --print-metrics ${line} --command-property client.id=${name}`
    const { code, stdout, stderr } = await runJava(
      `org.apache.kafka.tools.${tool}`,
      args.split(' '),
    )
    t.is(code, 0, stdout + stderr)
    return { stdout, pauseMs: Number(/-throttle-time-max:.* : (\S+)/.exec(stdout)[1]) }
  }
  const both = (tool, line) => Promise.all(['etl', 'web'].map((name) => run(tool, name, line)))

  const producers = await both(
    'ProducerPerformance',
    `--record-size ${RECORD_BYTES} --throughput -1`,
  )
  t.true(producers[0].pauseMs > 0)
  t.is(producers[1].pauseMs, 0)
  const perSecond = Number(/([\d.]+) records\/sec.*99th/.exec(producers[0].stdout)[1])
  t.true((RECORDS / perSecond) * 1000 >= MIN_ELAPSED_MS, producers[0].stdout)
  t.deepEqual([await logEnd('etl'), await logEnd('web')], [RECORDS, RECORDS])

  const consumers = await both('ConsumerPerformance', '--timeout 60000')
  t.true(consumers[0].pauseMs > 0)
  t.is(consumers[1].pauseMs, 0)
  const [, , , , records, , , fetchMs] = consumers[0].stdout.split('\n')[1].split(', ').map(Number)
  t.is(records, RECORDS)
  t.true(fetchMs >= MIN_ELAPSED_MS, consumers[0].stdout)
})

test.serial('kcat, which does not pause by itself, is told and slowed', async (t) => {
  const { broker } = await start(t)
  const input = `${'x'.repeat(RECORD_BYTES)}\n`.repeat(RECORDS)
  const kcat = (name, line, stdin) => {
    const args = `-b ${broker.address} -t ${name} -X client.id=${name} ${line}`.split(' ')
    const run = promisify(execFile)('kcat', args, { timeout: 60_000, maxBuffer: 2 * input.length })
    run.child.stdin.on('error', () => {}).end(stdin)
    return timed(run)
  }
  for (const [line, stdin, stdout] of [
    ['-P -X batch.num.messages=10', input, ''],
    ['-C -e', '', input],
  ]) {
    const [etl, web] = await Promise.all([kcat('etl', line, stdin), kcat('web', line, stdin)])
    t.regex(etl.stderr, /throttled request/)
    t.true(etl.elapsedMs >= MIN_ELAPSED_MS, `${etl.elapsedMs} ms`)
    t.true(etl.stdout === stdout)
    t.notRegex(web.stderr, /throttled request/)
  }
})

test.serial('kcat is slowed by a quota on request time', async (t) => {
  const { broker } = await start(t)
  await setQuotas(await broker.connect(), { 'client-id': 'etl' }, { request_percentage: 1e-6 })
  const list = (name) =>
    timed(promisify(execFile)('kcat', ['-b', broker.address, '-L', '-X', `client.id=${name}`]))
  const [etl, web] = await Promise.all([list('etl'), list('web')])
  // The first request is ApiVersions, and its pause holds up Metadata.
  t.true(etl.elapsedMs >= 1000, `${etl.elapsedMs} ms`)
  t.regex(etl.stdout, /topic "web"/)
  t.notRegex(web.stderr, /throttled request/)
})

test.serial('ConfigCommand lists and deletes quotas, and shows why one is refused', async (t) => {
  const { broker } = await start(t)
  const { run, fail } = toolAt(t, 'org.apache.kafka.tools.ConfigCommand', broker.address)
  const users = '--entity-type users --entity-default --alter'
  await run(`${users} --add-config request_percentage=50`)
  t.regex(await run('--entity-type users --describe'), /default user.*request_percentage=50/)
  await run('--entity-type clients --entity-name etl --alter --delete-config producer_byte_rate')
  t.regex(await run('--entity-type clients --describe'), /'etl' are consumer_byte_rate=200000\.0\n/)
  t.regex(await fail(`${users} --add-config controller_mutation_rate=5`), /does not enforce/)
})
