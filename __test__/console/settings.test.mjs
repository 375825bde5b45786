import test from 'ava'

import { BrokerConfig } from '#dist/config/broker-config.js'

/** The first of `protocols` is the brokers' own. The listeners are called L0, L1 and so on. */
function listenerFor(protocols, settings) {
  return BrokerConfig.from({
    listeners: protocols.map((_, at) => `L${at}://:${9092 + at}`).join(),
    'listener.security.protocol.map': protocols.map((one, at) => `L${at}:${one}`).join(),
    'inter.broker.listener.name': 'L0',
    'klamm.http.listener': 'localhost:9404',
    ...settings,
  }).console?.listener.name
}

const MUTUAL = { 'ssl.client.auth': 'required' }

test('unless set, the console is on on loopback alone', (t) => {
  for (const address of ['localhost:1', '127.0.0.1:1', '[::1]:1']) {
    t.is(listenerFor(['PLAINTEXT'], { 'klamm.http.listener': address }), 'L0')
  }
  for (const address of [':1', '0.0.0.0:1', '192.0.2.1:1', 'kafka:1', '']) {
    t.is(listenerFor(['PLAINTEXT'], { 'klamm.http.listener': address }), undefined)
  }
  t.is(listenerFor(['PLAINTEXT'], { 'klamm.http.listener': ':1', 'klamm.console': 'full' }), 'L0')
})

test('it never falls back on a listener that asks less of a client than another', (t) => {
  t.is(listenerFor(['PLAINTEXT', 'PLAINTEXT']), 'L1')
  t.is(listenerFor(['PLAINTEXT', 'PLAINTEXT', 'SASL_PLAINTEXT', 'SASL_SSL']), 'L3')
  t.is(listenerFor(['SASL_SSL', 'PLAINTEXT']), 'L0')
  t.is(listenerFor(['SSL', 'SASL_SSL'], MUTUAL), 'L1')
  for (const protocols of [
    ['SSL'],
    ['PLAINTEXT', 'SSL'],
    ['SSL', 'PLAINTEXT'],
    ['SASL_PLAINTEXT', 'SSL'],
  ]) {
    t.is(listenerFor(protocols, MUTUAL), undefined, protocols.join())
  }
  t.is(
    listenerFor(['PLAINTEXT', 'SASL_SSL'], { 'listener.name.l1.ssl.client.auth': 'required' }),
    undefined,
  )
  t.is(listenerFor(['PLAINTEXT', 'SSL'], { ...MUTUAL, 'klamm.console.listener.name': 'l0' }), 'L0')
})

test('a console that cannot be as it was asked for stops the start', (t) => {
  const full = { 'klamm.console': 'full' }
  for (const [settings, message] of [
    [{ 'klamm.console': 'readonly' }, /one of off, read-only, full/],
    [{ 'klamm.consol': 'off' }, /Did you mean klamm\.console\?/],
    [{ 'klamm.console.hosts': 'kafka:9404' }, /without ports/],
    [{ ...full, 'klamm.http.listener': '' }, /needs klamm\.http\.listener/],
    [{ ...full, ...MUTUAL }, /need a certificate/],
    [{ ...MUTUAL, 'klamm.console.listener.name': 'L0' }, /need a certificate/],
    [{ 'klamm.console.listener.name': 'L9' }, /one of L0/],
    [
      { ...full, listeners: 'L0://localhost:9092', 'klamm.http.listener': ':1' },
      /on loopback, to other/,
    ],
  ]) {
    t.throws(() => listenerFor(['SSL'], settings), { name: 'StartError', message })
  }
})
