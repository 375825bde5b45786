import { once } from 'node:events'
import { connect, createServer } from 'node:net'

import test from 'ava'

import { freePorts } from '#scripts/free-ports.js'

import { Random } from '../../support/random.mjs'
import { until } from '../../support/until.mjs'
import { FAULTS } from './faults.mjs'
import { Network } from './network.mjs'
import { planRounds } from './plan.mjs'

function roundsOf(seed, count) {
  const rounds = planRounds(seed)
  return Array.from({ length: count }, () => rounds.next().value)
}

test('a seed always plans the same rounds, and soon has every fault', (t) => {
  t.deepEqual(roundsOf(7, 20), roundsOf(7, 20))
  t.notDeepEqual(roundsOf(7, 20), roundsOf(8, 20))
  const names = Object.keys(FAULTS)
  const dealt = roundsOf(7, names.length).flat().slice(0, names.length)
  t.deepEqual(dealt.map(({ name }) => name).toSorted(), names.toSorted())
})

test('no round destroys two copies of a record', (t) => {
  const destroys = ({ name }) => name === 'wipe' || name === 'power-cut'
  t.is(Math.max(...roundsOf(1, 5000).map((round) => round.filter(destroys).length)), 1)
})

/** Broker 1 echoes what it gets. */
async function startEcho(t) {
  const [port] = await freePorts(1)
  const heard = []
  const server = createServer((socket) => {
    socket.on('error', () => {}).on('data', (bytes) => socket.write(bytes) && heard.push(bytes))
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')
  const network = new Network(new Random(1))
  t.teardown(() => {
    network.close()
    server.close()
  })
  const [host, routePort] = (await network.route({ to: 1, port })).split(':')
  const dial = () => connect(Number(routePort), host).on('error', () => {})
  function greet(clientId) {
    const header = Buffer.alloc(14)
    header.writeInt16BE(clientId.length, 12)
    const socket = dial()
    socket.write(Buffer.concat([header, Buffer.from(clientId)]))
    return socket
  }
  return { network, server, port, heard, dial, greet }
}

test('a cut holds the bytes of one party in one direction, until it ends', async (t) => {
  const { network, heard, greet } = await startEcho(t)
  const end = network.hinder([1], [2])
  const held = greet('klamm-broker-2')
  await until(() => heard.length === 1)
  await once(greet('klamm-broker-3'), 'data')
  t.is(held.bytesRead, 0)
  end()
  await once(held, 'data')
})

test('a held request arrives even though its sender has hung up', async (t) => {
  const { network, heard, greet } = await startEcho(t)
  const end = network.hinder(['clients'], [1])
  await once(greet('writer').end(), 'finish')
  await once(greet('klamm-broker-2'), 'data')
  t.is(heard.length, 1)
  end()
  t.regex(String(await until(() => heard[1])), /writer$/)
})

test('a route refuses connections for as long as its target does', async (t) => {
  const { server, port, dial } = await startEcho(t)
  const attempt = () => {
    const socket = dial()
    return once(socket, 'connect')
      .then(
        () => 'open',
        ({ code }) => code,
      )
      .finally(() => socket.destroy())
  }
  server.close()
  await until(async () => (await attempt()) === 'ECONNREFUSED')
  server.listen(port, '127.0.0.1')
  t.true(await until(async () => (await attempt()) === 'open'))
})
