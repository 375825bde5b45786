import { randomInt } from 'node:crypto'
import { createSocket } from 'node:dgram'
import { once, type EventEmitter } from 'node:events'
import { createServer } from 'node:net'
import { StartError } from '../config/start-error.js'
import { messageOf } from '../logging/error-message.js'

/** Below the ports that Linux and macOS hand out by themselves, and below Kubernetes' node ports. */
const FIRST_PORT = 20_000
const LAST_PORT = 29_999
const MAX_ATTEMPTS = 100
const LOOPBACK = '127.0.0.1'

export interface ReservedPort {
  readonly port: number
  readonly release: () => void
}

/**
 * Finds a TCP port that stays free while its broker is down. One that the system chose could go to
 * any other socket meanwhile. Holding the UDP port of that number keeps other callers off it, in
 * every process, and ends with this process.
 */
export async function reservePort(): Promise<ReservedPort> {
  let cause: unknown
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    try {
      return await claimPort(randomInt(FIRST_PORT, LAST_PORT + 1))
    } catch (error) {
      cause = error
    }
  }
  throw new StartError(
    `Found no free port from ${FIRST_PORT} to ${LAST_PORT} (${messageOf(cause)}). Name a port.`,
    { cause },
  )
}

/** Rejects if the port is claimed or in use. */
export async function claimPort(port: number): Promise<ReservedPort> {
  const claim = createSocket('udp4').unref()
  try {
    await listening(claim.bind({ address: LOOPBACK, port, exclusive: true }))
    const trial = await listening(createServer().listen({ host: LOOPBACK, port, exclusive: true }))
    await once(trial.close(), 'close')
    return { port, release: () => void claim.close() }
  } catch (error) {
    claim.close()
    throw error
  }
}

async function listening<Socket extends EventEmitter>(socket: Socket): Promise<Socket> {
  await once(socket, 'listening')
  return socket
}
