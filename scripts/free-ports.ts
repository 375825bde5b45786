import { randomInt } from 'node:crypto'
import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { createServer } from 'node:net'

const HOST = '127.0.0.1'
const FIRST_PORT = 10_000
/** Linux's. That of macOS is higher. */
const FIRST_EPHEMERAL_PORT = 32_768
const MAX_ATTEMPTS = 1000

/**
 * Distinct loopback ports that were free a moment ago, for servers that must be told theirs. They
 * stay free while a server is down: the system gives none of them to another socket by itself, and
 * this function gives none of them again, in any process, while this one lives.
 */
export async function freePorts(count: number): Promise<number[]> {
  const ports: number[] = []
  for (let attempt = 0; ports.length < count; attempt++) {
    if (attempt === MAX_ATTEMPTS) throw new Error('No loopback port is free')
    const port = randomInt(FIRST_PORT, FIRST_EPHEMERAL_PORT)
    if ((await claim(port)) && (await isFree(port))) ports.push(port)
  }
  return ports
}

/** The UDP port of the same number serves as a lock, which ends with the process. */
async function claim(port: number): Promise<boolean> {
  const socket = createSocket('udp4').unref()
  try {
    await once(socket.bind(port, HOST), 'listening')
    return true
  } catch {
    socket.close()
    return false
  }
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, HOST)
  try {
    await once(server, 'listening')
  } catch {
    return false
  }
  await once(server.close(), 'close')
  return true
}
