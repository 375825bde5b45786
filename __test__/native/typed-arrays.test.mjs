import test from 'ava'
import { startTestBroker } from '../support/broker.mjs'
import { batchOf, produce, readAll } from '../support/requests.mjs'

const REFUSAL = { message: /typed array is too short/ }

function detached(array) {
  structuredClone(array.buffer, { transfer: [array.buffer] })
  return array
}

test('a detached or short typed array is refused, and the broker goes on', async (t) => {
  const broker = await startTestBroker(t, { topics: { t: {} } })
  const native = broker.server.engine.control
  const [arena, results] = [new Uint8Array(64), new Float64Array(13)]
  for (const unfit of [(Type) => detached(new Type(1024)), (Type) => new Type(1)]) {
    for (const call of [
      () => native.nextCompletion(unfit(Float64Array)),
      () => native.read(0, 0, 0, 0, 1024, true, 0, unfit(Float64Array)),
      () => native.append(unfit(Int32Array), 1, results),
      () => native.append(new Int32Array(10), 1, unfit(Float64Array)),
      () => native.takeRequests(arena, unfit(Float64Array), 0),
      () => native.takeResponses(arena, unfit(Float64Array)),
      () => native.sendReplies(arena, unfit(Uint32Array), 5),
      () => native.sendReplies(unfit(Uint8Array), Uint32Array.of(0, 0, 0, 8, 0), 5),
      () => native.sendReplies(arena, Uint32Array.of(0, 0, 0, 8, 1), 5),
      () => native.sendToPeer(1, unfit(Uint8Array), 8),
    ]) {
      t.throws(call, REFUSAL, String(call))
    }
  }
  const client = await broker.connect()
  await produce(client, 't', batchOf(['kept']))
  t.deepEqual(await readAll(client, 't'), ['kept'])
})

test('a refused call leaves a finished job for the next one', async (t) => {
  const { engine } = (await startTestBroker(t)).server
  const job = engine.unopenedLogs()
  // Without yielding, so that the broker's own loop cannot take the result first.
  while (engine.control.sleep());
  t.throws(() => engine.control.nextCompletion(new Float64Array(0)), REFUSAL)
  t.deepEqual(await job, [])
})
