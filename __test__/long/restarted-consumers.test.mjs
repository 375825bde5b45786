// In the development profile, real clients that are killed hold up no successor. Their sessions
// outlast these tests, and each logs how long its successor waited for a record.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import test from 'ava'
import { startBroker } from '#dist/index.js'
import { Jvm } from '../interop/clients/java-consumers.mjs'
import { produceOne } from '../support/ask.mjs'
import { until } from '../support/until.mjs'

const SESSION_MS = 280_000

/** `startApplication(address, onOutput)` gives the function that kills it. */
async function checkRestart(t, startApplication) {
  const config = { 'group.consumer.session.timeout.ms': SESSION_MS }
  const broker = await startBroker({ topics: { t: {} }, config })
  t.teardown(() => broker.stop())
  const [address] = broker.bootstrapServers
  for (const value of ['first', 'second']) {
    await produceOne(address, 't', value)
    let output = ''
    const startMs = performance.now()
    const kill = startApplication(address, (text) => (output += text))
    await until(() => output.includes(value))
    t.log(`The ${value} record came after ${Math.round(performance.now() - startMs)} ms`)
    t.regex(output, new RegExp(value))
    await kill()
  }
}

test.serial('librdkafka', (t) =>
  checkRestart(t, (address, onOutput) => {
    const settings = [`session.timeout.ms=${SESSION_MS}`, 'auto.offset.reset=earliest']
    const args = ['-b', address, '-uq', ...settings.flatMap((each) => ['-X', each]), '-G', 'g', 't']
    const child = spawn('kcat', args, { stdio: ['ignore', 'pipe', 'inherit'] })
    const ended = once(child, 'close')
    child.stdout.on('data', onOutput)
    const kill = () => (child.kill('SIGKILL'), ended)
    t.teardown(kill)
    return kill
  }),
)

for (const protocol of ['classic', 'consumer']) {
  test.serial(`Java on the ${protocol} protocol`, async (t) => {
    const jvms = [await Jvm.start(), await Jvm.start()]
    for (const jvm of jvms) t.teardown(() => jvm.kill())
    const consume = (jvm, address, onOutput) => {
      const config = {
        'bootstrap.servers': address,
        'group.id': 'g',
        'group.protocol': protocol,
        'auto.offset.reset': 'earliest',
        'enable.auto.commit': false,
        ...(protocol === 'classic' && { 'session.timeout.ms': SESSION_MS }),
      }
      const id = jvm.listen((kind, data) => kind === 'read' && onOutput(data.join()))
      jvm.order({ verb: 'start', id, topic: 't', config })
      return () => jvm.kill()
    }
    // So that the time which is logged is not that of a JVM's start.
    for (const jvm of jvms) {
      const other = await startBroker({ topics: { t: {} } })
      t.teardown(() => other.stop())
      await produceOne(other.bootstrapServers[0], 't')
      await new Promise((resolve) => consume(jvm, other.bootstrapServers[0], resolve))
    }
    await checkRestart(t, (address, onOutput) => consume(jvms.shift(), address, onOutput))
  })
}
