// A user's empty folder, and what they do in it.

import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { lstatSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { consume, producerOf } from '../clients/kafkajs-client.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { run } from './tools.mjs'

const INSTALL_BYTES_MAX = 25_000_000

/** An environment in which nothing can be compiled: its PATH has Node, npm and a shell. */
export function withOnlyNode(t, registry, node = process.execPath) {
  const bin = scratchFolder(t)
  symlinkSync(node, join(bin, 'node'))
  for (const program of ['npm', 'npx', 'sh']) {
    const path = execFileSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' })
    symlinkSync(path.trim(), join(bin, program))
  }
  return { ...registry.env, PATH: bin }
}

/** Runs `npm install` in an empty folder. */
export async function install(t, env, ...args) {
  const cwd = scratchFolder(t)
  // Else npm would look for a project in the folders above.
  mkdirSync(join(cwd, 'node_modules'))
  const { stderr } = await run('npm', ['install', ...args], { cwd, env })
  return { cwd, env, stderr }
}

export const klammPackagesIn = ({ cwd }) =>
  readdirSync(join(cwd, 'node_modules')).filter((name) => name.startsWith('klamm'))

export function checkSize(t, { cwd }) {
  const folder = join(cwd, 'node_modules')
  const entries = readdirSync(folder, { recursive: true }).map((it) => lstatSync(join(folder, it)))
  const bytes = entries.reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0)
  const diskBytes = entries.reduce((sum, { blocks }) => sum + blocks * 512, 0)
  t.log(`The files have ${bytes} bytes, and take ${diskBytes} on this disk`)
  t.true(bytes < INSTALL_BYTES_MAX)
}

/** Starts the installed broker, and has KafkaJS write records and read them back in a group. */
export async function checkRoundTrip(t, { cwd, env }, [command, ...args] = ['npx', 'klamm']) {
  const flags = ['--port', '0', '--override', 'group.initial.rebalance.delay.ms=0']
  // In a process group of its own, since npx leaves a shell between itself and the broker.
  const options = { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'inherit'] }
  const child = spawn(command, [...args, ...flags], options)
  const ended = once(child, 'close')
  try {
    const address = await addressFrom(child)
    // The last is large enough to go by sendfile, and to fill a socket.
    const values = ['first', 'second', 'large'.repeat(150_000)]
    const producer = await producerOf(t, { address }, { retry: { retries: 10 } })
    await producer.send({ topic: 'orders', messages: values.map((value) => ({ value })) })
    await producer.disconnect()
    const isDone = (messages) => messages.length >= values.length
    const messages = await consume(address, 'orders', isDone)
    t.deepEqual(
      messages.map(({ value }) => String(value)),
      values,
    )
  } finally {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGTERM')
    await ended
  }
}

function addressFrom(child) {
  return new Promise((resolve, reject) => {
    createInterface(child.stdout)
      .on('line', (line) => {
        if (line.includes('"Klamm is ready"')) resolve(JSON.parse(line).bootstrapServers[0])
      })
      .on('close', () => reject(new Error('Klamm ended before it was ready')))
  })
}
