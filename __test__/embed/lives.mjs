// As a process: `lives.mjs KIND COUNT` uses Klamm that many times, and prints what is held after each.
import { readdirSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { setImmediate } from 'node:timers/promises'
import { startBroker, startCluster } from '#dist/index.js'
import { writeAndRead } from './write-and-read.mjs'

const topics = { orders: { partitions: 2 } }
const use = (kafka) => writeAndRead(kafka, 'x'.repeat(4000))

async function* startsOf(start) {
  for (;;) {
    const kafka = await start({ topics })
    await use(kafka)
    yield await kafka.stop()
  }
}

async function* stepsOfOneBroker(step) {
  const broker = await startBroker({ topics })
  try {
    for (;;) {
      await use(broker)
      yield await step(broker)
    }
  } finally {
    await broker.stop()
  }
}

const KINDS = {
  broker: () => startsOf(startBroker),
  cluster: () => startsOf(startCluster),
  reset: () => stepsOfOneBroker((broker) => broker.reset()),
  kill: () =>
    stepsOfOneBroker(async (broker) => {
      await broker.kill()
      await broker.restart()
    }),
}

const [kind, count] = process.argv.slice(2)
const samples = []
for await (const _ of KINDS[kind]()) {
  await setImmediate()
  globalThis.gc()
  const { rss, heapUsed } = process.memoryUsage()
  samples.push({
    threads: readdirSync('/proc/self/task').length,
    descriptors: readdirSync('/proc/self/fd').length,
    folders: readdirSync(tmpdir()).length,
    heapKib: heapUsed >> 10,
    residentKib: Math.round(rss / 1024),
  })
  if (samples.length === Number(count)) break
}
console.log(JSON.stringify(samples))
