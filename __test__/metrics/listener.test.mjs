import { once } from 'node:events'
import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { setImmediate } from 'node:timers/promises'
import test from 'ava'
import { silentLogger } from '#dist/logging/logger.js'
import { HTTP_LIMITS, HttpListener } from '#dist/server/http/listener.js'
import { until } from '../support/until.mjs'
import { get } from './scrape.mjs'

async function start(t, limits = {}, host = '127.0.0.1') {
  const state = { streams: 0, errors: [] }
  async function* endless() {
    state.streams++
    try {
      for (;;) yield await setImmediate('x'.repeat(65_536))
    } finally {
      state.streams--
    }
  }
  async function* broken() {
    yield await setImmediate('a part')
    throw new Error('a bug')
  }
  const routes = new Map([
    ['/ok', () => ({ status: 200, body: 'ok' })],
    ['/endless', () => ({ status: 200, body: endless() })],
    ['/broken', () => ({ status: 200, body: broken() })],
  ])
  const logger = { ...silentLogger, error: ({ err }) => state.errors.push(err.message) }
  const allLimits = { ...HTTP_LIMITS, ...limits }
  const listener = await HttpListener.open({ host, port: 0 }, routes, logger, allLimits)
  t.teardown(() => listener.close())
  const dial = async (request = '') => {
    const socket = connect(Number(listener.address.split(':')[1]), '127.0.0.1')
    t.teardown(() => socket.destroy())
    await once(socket, 'connect')
    socket.on('error', () => {}).write(request)
    return socket
  }
  return { state, dial, address: listener.address }
}

const ENDLESS = 'GET /endless HTTP/1.1\r\nHost: x\r\n\r\n'

test('it routes GET and HEAD by path, and refuses the rest', async (t) => {
  const { address, dial, state } = await start(t, {}, 'localhost')
  t.regex(address, /^127\.0\.0\.1:\d+$/)
  t.like(await get(address, '/ok?x=1'), { status: 200, text: 'ok' })
  t.like(await get(address, '/endless', { method: 'HEAD' }), { status: 200, text: '' })
  t.like(await get(address, '/<b>'), {
    status: 404,
    text: 'Not found. There are /ok, /endless, /broken.\n',
  })
  const posted = await get(address, '/ok', { method: 'POST', body: 'x' })
  t.deepEqual([posted.status, posted.headers.get('allow')], [405, 'GET, HEAD'])
  t.regex(await text(await dial('\0\0\0\x20not HTTP')), /^HTTP\/1.1 400/)
  t.deepEqual(state, { streams: 0, errors: [] })
})

test('an answer that fails midway is not taken for a whole one', async (t) => {
  const { address, state } = await start(t)
  await t.throwsAsync(get(address, '/broken'))
  t.deepEqual(state.errors, ['a bug'])
  t.is((await get(address, '/ok')).status, 200)
})

test('connections beyond the limit are closed', async (t) => {
  const { dial } = await start(t, { connections: 2 })
  const [first] = [await dial(), await dial()]
  t.is(await text(await dial()), '')
  first.write('GET /ok HTTP/1.0\r\n\r\n')
  t.regex(await text(first), /^HTTP\/1.1 200/)
})

test('a request that does not arrive in time loses its connection', async (t) => {
  const { dial } = await start(t, { requestMs: 50, answerMs: 600_000 })
  for (const request of ['', 'GET /ok HT'])
    t.regex(await text(await dial(request)), /^HTTP\/1.1 408/)
})

test('an answer that is not read in time is given up', async (t) => {
  const { dial, state } = await start(t, { answerMs: 500 })
  await dial(ENDLESS)
  await until(() => state.streams === 1)
  await until(() => state.streams === 0)
  t.deepEqual(state.errors, [])
})

test('long answers are limited, pipelined ones too, and end with their connection', async (t) => {
  const { address, dial, state } = await start(t, { streams: 3, answerMs: 600_000 })
  const socket = await dial(ENDLESS.repeat(5))
  await until(() => state.streams === 3)
  t.is((await get(address, '/endless')).status, 503)
  t.is((await get(address, '/ok')).status, 200)
  socket.destroy()
  await until(() => state.streams === 0)
  t.deepEqual(state.errors, [])
})
