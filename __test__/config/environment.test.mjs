import test from 'ava'
import { ALL_BROKER_SETTINGS, isSecretSetting, namesOf } from '#dist/config/broker-values.js'
import { settingNameOf, variableOf } from '#dist/config/environment-names.js'
import { readEnvironment } from '#dist/config/environment.js'
import { REFUSED_SETTINGS } from '#dist/config/refusals.js'

const KNOWN_NAMES = [
  ...[...ALL_BROKER_SETTINGS].flatMap((entry) => namesOf(...entry).map(({ name }) => name)),
  ...Object.keys(REFUSED_SETTINGS),
]

test('names map as in the apache/kafka image', (t) => {
  for (const [variable, name] of [
    ['KAFKA_ONE_TWO', 'one.two'],
    ['KAFKA_ONE__TWO', 'one_two'],
    ['KAFKA_ONE___TWO', 'one-two'],
    ['KAFKA_ONE____TWO', 'one-.two'],
    ['KAFKA_ONE_____TWO', 'one-_two'],
    ['KAFKA_log.Dirs', 'log.dirs'],
    ['KAFKA_KAFKA_METRICS_REPORTERS', 'kafka.metrics.reporters'],
    ['KLAMM_LOG_LEVEL', 'klamm.log.level'],
    ['kafka_node_id', undefined],
    ['MY_KAFKA_NODE_ID', undefined],
  ]) {
    t.is(settingNameOf(variable), name, variable)
  }
})

test('every setting has a variable', (t) => {
  const variables = Object.fromEntries(KNOWN_NAMES.map((name) => [variableOf(name), '']))
  const { settings, warnings } = readEnvironment(variables)
  t.deepEqual(settings.map(({ name }) => name).toSorted(), KNOWN_NAMES.toSorted())
  t.deepEqual(warnings, [])
})

test('a setting that is named as a secret has the type of one', (t) => {
  const secrets = KNOWN_NAMES.filter((name) => /(password|secret|jaas\.config|\.key)$/.test(name))
  t.deepEqual(secrets.filter(isSecretSetting), secrets)
})

test('our own prefix wins over the same setting behind KAFKA_', (t) => {
  const { settings } = readEnvironment({ KLAMM_LOG_LEVEL: 'warn', KAFKA_KLAMM_LOG_LEVEL: 'debug' })
  t.deepEqual(settings, [{ variable: 'KLAMM_LOG_LEVEL', name: 'klamm.log.level', value: 'warn' }])
})

test("the JVM's, an application's and Kubernetes' variables are passed over in silence", (t) => {
  const jvm = 'HEAP_OPTS OPTS JMX_PORT JMX_HOSTNAME LOG4J_LOGGERS LOG4J_ROOT_LOGLEVEL VERSION HOME'
  const application =
    'BROKER BROKERS BROKER_URL BOOTSTRAP_SERVERS HOST HOST_NAME PORT TOPIC GROUP_ID CLIENT_ID ' +
    'LOG_LEVEL SASL_USERNAME SASL_PASSWORD SSL SSL_CA SECURITY_PROTOCOL __PROTO__ CONSTRUCTOR '
  const injected = ['KAFKA', 'KAFKA_BROKER', 'KAFKA_0', 'KLAMM', 'KLAMM_HTTP'].flatMap(
    (service) => [
      [`${service}_SERVICE_HOST`, '10.0.0.11'],
      [`${service}_SERVICE_PORT`, '9092'],
      [`${service}_PORT`, 'tcp://10.0.0.11:9092'],
      [`${service}_PORT_9092_TCP`, 'tcp://10.0.0.11:9092'],
      [`${service}_PORT_9092_TCP_PORT`, '9092'],
    ],
  )
  const others = `${jvm} ${application}`.split(' ').map((name) => [`KAFKA_${name}`, '9092'])
  const variables = Object.fromEntries([...injected, ...others])
  t.deepEqual(readEnvironment(variables), { settings: [], warnings: [] })
})

test("Kafka's other settings share one warning, without their values", (t) => {
  const variables = {
    KAFKA_METRIC_REPORTERS: 'hunter2',
    KAFKA_LISTENER_NAME_HOST_NUM_NETWORK_THREADS: '1',
    KAFKA_REPLICA_FETCH_MIN_BYTES: '1',
  }
  const names = Object.keys(variables).toSorted().join(', ')
  t.deepEqual(readEnvironment(variables), {
    settings: [],
    warnings: [`These variables have no effect in Klamm: ${names}.`],
  })
})

test('a near miss is ignored, with the name of the right variable', (t) => {
  for (const [variable, meant] of Object.entries({
    KAFKA_NUM_PARTITION: 'KAFKA_NUM_PARTITIONS',
    KAFKA_ADVERTIZED_LISTENER: 'KAFKA_ADVERTISED_LISTENERS',
    KAFKA_LOG__DIRS: 'KAFKA_LOG_DIRS',
    KAFKA_MAX_MESSAGE_BYTES: 'KAFKA_MESSAGE_MAX_BYTES',
    KAFKA_ADVERTISED_HOST_NAME: 'KAFKA_ADVERTISED_LISTENERS',
    KAFKA_AUTHORISER_CLASS_NAME: 'KAFKA_AUTHORIZER_CLASS_NAME',
    KAFKA_CFG_LISTENERS: 'KAFKA_LISTENERS',
    KLAMM_NODE_ID: 'KAFKA_NODE_ID',
    KLAMM_LOGLEVEL: 'KLAMM_LOG_LEVEL',
    KLAMM_DATA_DIR: 'KAFKA_LOG_DIRS',
    KLAMM_PORT: 'KAFKA_LISTENERS',
  })) {
    t.deepEqual(readEnvironment({ [variable]: '1' }), {
      settings: [],
      warnings: [`"${variable}" names no broker setting and is ignored. Did you mean ${meant}?`],
    })
  }
})
