import { runInNewContext } from 'node:vm'
import test from 'ava'
import { checkOptions } from '#dist/embed/options.js'
import { startBroker } from '#dist/index.js'

test('a wrong option is refused by name', async (t) => {
  for (const [options, message] of [
    [9092, /options must be a plain object, not 9092/],
    [null, /options must be a plain object/],
    [{ datadir: 'x' }, /no field "datadir"\. It takes port, dataDir,/],
    [{ port: '9092' }, /options\.port must be an integer from 0 to 65535, not '9092'/],
    [{ port: 65536 }, /options\.port/],
    [{ dataDir: '' }, /options\.dataDir/],
    [{ logLevel: 'verbose' }, /options\.logLevel must be one of debug,/],
    [{ config: new Map([['node.id', 1]]) }, /options\.config must be a plain object/],
    [{ config: { 'node.id': null } }, /options\.config\["node\.id"\]/],
    [{ topics: ['orders'] }, /options\.topics must be a plain object/],
    [{ topics: { orders: 3 } }, /options\.topics\["orders"\] must be a plain object/],
    [{ topics: { orders: { numPartitions: 3 } } }, /no field "numPartitions"/],
    [{ topics: { orders: { partitions: 0 } } }, /options\.topics\["orders"\]\.partitions/],
    [{ topics: { orders: { config: { 'flush.ms': {} } } } }, /\.config\["flush\.ms"\]/],
  ]) {
    await t.throwsAsync(startBroker(options), { instanceOf: TypeError, message })
  }
})

const PROFILE = 'klamm.profile'

test('settings become text, and undefined means unset', (t) => {
  const config = { a: 1, b: true, c: 2n ** 63n - 1n, d: undefined }
  const checked = checkOptions({ port: undefined, config, topics: { orders: { config } } })
  const texts = { a: '1', b: 'true', c: '9223372036854775807' }
  t.deepEqual(checked.settings, { ...texts, 'klamm.log.level': 'silent', [PROFILE]: 'development' })
  t.deepEqual(checked.topics, { orders: { config: texts } })
})

test('a profile that is given is kept', (t) => {
  t.is(checkOptions({ config: { [PROFILE]: 'production' } }).settings[PROFILE], 'production')
})

test('the port is a free one unless it or the listeners are given', (t) => {
  t.is(checkOptions(undefined).port, 0)
  t.is(checkOptions({ port: 9092 }).port, 9092)
  t.is(checkOptions({ config: { listeners: 'PLAINTEXT://localhost:9092' } }).port, undefined)
})

test("objects from another realm, such as Jest's sandbox, are accepted", (t) => {
  const options = runInNewContext('({ topics: { orders: { partitions: 3 } } })')
  t.is(checkOptions(options).topics.orders.partitions, 3)
})
