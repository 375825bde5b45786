import { hostname } from 'node:os'
import test from 'ava'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { formatAddress } from '#dist/config/listener-address.js'

const BOUND_PORT = 40000

function configOf(listeners, advertised, port) {
  const settings = {
    listeners,
    'listener.security.protocol.map': 'a:plaintext, B:PLAINTEXT, TLS:SSL',
    ...(advertised === undefined ? {} : { 'advertised.listeners': advertised }),
  }
  return BrokerConfig.from(settings, { port })
}

function advertisedBy(config) {
  const bound = config.listeners.map(({ name, port }) => ({ name, port: port || BOUND_PORT }))
  return config.advertise(bound).map((each) => `${each.listenerName}://${formatAddress(each)}`)
}

const advertises = test.macro((t, listeners, advertised, expected) => {
  t.deepEqual(advertisedBy(configOf(listeners, advertised)), expected)
})

const refuses = test.macro({
  exec(t, listeners, advertised, message) {
    t.throws(() => configOf(listeners, advertised), { name: 'StartError', message })
  },
  title: (title) => `refuses ${title}`,
})

test('a listener advertises itself, in upper case', advertises, 'a://h:1', undefined, ['A://h:1'])
test('an empty host is the host name', advertises, 'A://:1', undefined, [`A://${hostname()}:1`])
test('port 0 is the bound port', advertises, 'A://:0', 'A://h:0', [`A://h:${BOUND_PORT}`])
test('an advertised port may differ', advertises, 'A://0.0.0.0:1', 'A://h:2', ['A://h:2'])
test('the order is that of listeners', advertises, 'A://:1, B://:2', 'B://b:2,A://a:1', [
  'A://a:1',
  'B://b:2',
])
test('IPv4 and IPv6 may share a port', advertises, 'A://127.0.0.1:1,B://[::1]:1', undefined, [
  'A://127.0.0.1:1',
  'B://[::1]:1',
])

test('an IPv6 host loses its brackets, and several listeners may ask for port 0', (t) => {
  const { listeners } = configOf('A://[fe80::1%eth0]:0,B://:0')
  t.deepEqual(
    listeners.map(({ host }) => host),
    ['fe80::1%eth0', ''],
  )
})

test('an address without a name', refuses, 'localhost:9092', undefined, /NAME:\/\/host:port/)
test('an address without a port', refuses, 'A://localhost', undefined, /NAME:\/\/host:port/)
test('a port above 65535', refuses, 'A://:65536', undefined, /ports up to 65535/)
test('no listener', refuses, '', undefined, /no listener for clients/)
test('one name twice', refuses, 'A://:1,a://:2', undefined, /names A twice/)
test('one port twice', refuses, 'A://a:1,B://b:1', undefined, /A and B both use port 1/)
test('a name without a protocol', refuses, 'C://:1', undefined, /Add C:PLAINTEXT/)
test('to advertise 0.0.0.0', refuses, 'A://0.0.0.0:1', undefined, /Set advertised\.listeners=A:/)
test('to advertise what is not opened', refuses, 'A://:1', 'B://b:1', /B, which is not in/)

test('a listener that is not advertised gets a warning', (t) => {
  const config = configOf('A://:1,B://:2', 'A://a:1')
  t.deepEqual(advertisedBy(config), ['A://a:1'])
  t.regex(config.warnings.join(), /B is not in advertised\.listeners/)
})

test('advertising another host while listening on the default loopback gets a warning', (t) => {
  const { warnings } = BrokerConfig.from({ 'advertised.listeners': 'PLAINTEXT://broker:9092' })
  t.regex(warnings.join(), /listens on loopback only/)
})

test('the port shortcut moves the first listener, and its advertised port if that was equal', (t) => {
  const followed = configOf('A://:1,B://:2', 'A://a:1,B://b:1', 7)
  t.deepEqual(
    followed.listeners.map(({ port }) => port),
    [7, 2],
  )
  t.deepEqual(advertisedBy(followed), ['A://a:7', 'B://b:1'])
  t.deepEqual(advertisedBy(configOf('A://:1', 'A://a:5', 7)), ['A://a:5'])
  t.throws(() => configOf('A://:1,B://:2', undefined, 2), { message: /both use port 2/ })
})
