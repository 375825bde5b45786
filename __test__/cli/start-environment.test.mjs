// The environments of one-node compose files, with free ports and a scratch folder put in.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { metadataOf } from '../support/ask.mjs'
import { checkBothListeners } from '../support/compose.mjs'
import { ROOT, spawnKlamm } from '../support/node-process.mjs'
import { reservePorts } from '../support/ports.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

const CLUSTER_ID = 'q1Sh-9_ISia_zwGINzRvyQ'

const ONE_REPLICA = {
  KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: '0',
  KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: '1',
  KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: '1',
  KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: '1',
}

const KRAFT = {
  ...ONE_REPLICA,
  KAFKA_CONTROLLER_LISTENER_NAMES: 'CONTROLLER',
  KAFKA_CONTROLLER_QUORUM_VOTERS: '1@kafka:29093',
  KAFKA_INTER_BROKER_LISTENER_NAME: 'PLAINTEXT',
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP:
    'PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT,CONTROLLER:PLAINTEXT',
  KAFKA_NODE_ID: '1',
  KAFKA_PROCESS_ROLES: 'broker,controller',
}

const servesBothListeners = test.macro({
  async exec(t, environmentFor, check) {
    const outside = await reservePorts(t, 2)
    const cwd = scratchFolder(t)
    const klamm = spawnKlamm(t, ['start'], { cwd, env: environmentFor(outside, outside + 1) })
    const banner = await klamm.ready()
    await checkBothListeners(t, outside, outside + 1)
    const { clusterId } = await metadataOf(`localhost:${outside}`)
    klamm.child.kill('SIGTERM')
    const { code, stdout, stderr } = await klamm.ended
    t.deepEqual({ code, stderr }, { code: 0, stderr: '' })
    const lines = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line))
    const warnings = lines.filter(({ level }) => level !== 'info')
    t.not(warnings.length, 0)
    for (const { msg } of warnings) t.regex(msg, /with no authentication/)
    t.is(banner.clusterId, clusterId)
    check(t, { banner, stdout, cwd, outside })
  },
  title: (title) => `the environment ${title} serves clients on both listeners`,
})

test.serial(
  "of the apache/kafka image's example",
  servesBothListeners,
  (outside, inside) => ({
    ...KRAFT,
    CLUSTER_ID,
    KAFKA_ADVERTISED_LISTENERS: `PLAINTEXT_HOST://localhost:${outside},PLAINTEXT://kafka:${inside}`,
    KAFKA_LISTENERS: `CONTROLLER://:29093,PLAINTEXT_HOST://:${outside},PLAINTEXT://:${inside}`,
    KAFKA_LOG_DIRS: 'kraft-logs',
  }),
  (t, { banner, cwd, outside }) => {
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
    t.like(banner, {
      version,
      bootstrapServers: [`localhost:${outside}`],
      httpAddress: null,
      nodeId: 1,
      clusterId: CLUSTER_ID,
      listeners: [
        { name: 'PLAINTEXT_HOST', address: `*:${outside}`, advertised: `localhost:${outside}` },
        { name: 'PLAINTEXT', address: `*:${outside + 1}`, advertised: `kafka:${outside + 1}` },
      ],
      dataDir: join(cwd, 'kraft-logs'),
      environment: { CLUSTER_ID, KAFKA_LOG_DIRS: 'kraft-logs' },
    })
  },
)

test.serial(
  "for Confluent's image",
  servesBothListeners,
  (outside, inside) => ({
    ...KRAFT,
    // Its last character has bits that 16 bytes lack, so it must be kept as text.
    CLUSTER_ID: 'MkU3OEVBNTcwNTJENDM2Qk',
    KAFKA_ADVERTISED_LISTENERS: `PLAINTEXT://kafka:${inside},PLAINTEXT_HOST://localhost:${outside}`,
    KAFKA_BROKER_ID: '1',
    KAFKA_CONFLUENT_LICENSE_TOPIC_REPLICATION_FACTOR: '1',
    KAFKA_JMX_HOSTNAME: 'localhost',
    KAFKA_JMX_PORT: '9101',
    // The first host is the container's own name, which resolves only there.
    KAFKA_LISTENERS: `PLAINTEXT://localhost:${inside},CONTROLLER://kafka:29093,PLAINTEXT_HOST://0.0.0.0:${outside}`,
    KAFKA_LOG4J_LOGGERS: 'kafka.controller=INFO,state.change.logger=INFO',
  }),
  (t, { banner }) => t.is(banner.clusterId, 'MkU3OEVBNTcwNTJENDM2Qk'),
)

test.serial(
  'with only advertised listeners, among secrets and what Kubernetes injects,',
  servesBothListeners,
  (outside, inside) => ({
    ...ONE_REPLICA,
    // As a folded YAML scalar leaves it.
    KAFKA_ADVERTISED_LISTENERS: `INTERNAL://kafka:${inside}, EXTERNAL://localhost:${outside}\n`,
    KAFKA_HEAP_OPTS: '-Xmx512m',
    KAFKA_INTER_BROKER_LISTENER_NAME: 'INTERNAL',
    KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'INTERNAL:PLAINTEXT,EXTERNAL:PLAINTEXT',
    KAFKA_PORT: 'tcp://10.0.0.11:9092',
    KAFKA_SASL_PASSWORD: 'hunter2',
    KLAMM_HTTP_LISTENER: '127.0.0.1:0',
  }),
  (t, { banner, stdout }) => {
    t.notRegex(stdout, /hunter2|Xmx|tcp:/)
    t.regex(banner.httpAddress, /^127\.0\.0\.1:\d+$/)
  },
)

test.serial('a folder of another cluster than CLUSTER_ID is refused in one line', async (t) => {
  const cwd = scratchFolder(t)
  const startAs = (id) => {
    return spawnKlamm(t, ['--port', '0'], { cwd, env: { CLUSTER_ID: id, KAFKA_NODE_ID: '1' } })
  }
  const first = startAs(CLUSTER_ID)
  await first.ready()
  first.child.kill('SIGKILL')
  await first.ended
  const { code, stderr } = await startAs('A'.repeat(22)).ended
  t.is(code, 1)
  t.regex(stderr, new RegExp(`^klamm: .*cluster ${CLUSTER_ID}, but CLUSTER_ID is A{22}.*\n$`))
  t.like(await startAs(CLUSTER_ID).ready(), { clusterId: CLUSTER_ID })
})

test.serial(
  'a start without settings serves HTTP on loopback, and a taken port names its variable',
  async (t) => {
    const bare = spawnKlamm(t, ['--port', '0'], { cwd: scratchFolder(t) })
    const { httpAddress, bootstrapServers, environment } = await bare.ready()
    t.regex(httpAddress, /^127\.0\.0\.1:\d+$/)
    t.deepEqual(environment, {})
    t.is((await fetch(`http://${httpAddress}/readyz`)).status, 200)

    const env = { KAFKA_LISTENERS: `PLAINTEXT://${bootstrapServers[0]}` }
    const { stderr } = await spawnKlamm(t, [], { cwd: scratchFolder(t), env }).ended
    t.regex(stderr, /^klamm: .*in use.*\(From the environment: KAFKA_LISTENERS\)\n$/)
  },
)
