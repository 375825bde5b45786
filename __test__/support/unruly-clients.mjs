// Clients that take and do not give. Each is a bare socket, which ends with its test.

import { once } from 'node:events'
import net from 'node:net'

/** `closed` resolves once either side has closed it. It reads nothing until `resume()`. */
export async function bareSocket(t, address, options) {
  const { hostname: host, port } = new URL(`tcp://${address}`)
  const socket = net.connect({ host, port: Number(port), noDelay: true, ...options })
  // A reset is one of the ways in which a broker refuses.
  socket.on('error', () => {})
  const closed = new Promise((resolve) => socket.on('close', resolve))
  t.teardown(() => socket.destroy())
  await Promise.race([once(socket, 'connect').catch(() => {}), closed])
  return { socket, closed }
}

export function sizePrefix(bytes) {
  const prefix = Buffer.alloc(4)
  prefix.writeInt32BE(bytes)
  return prefix
}

/** Announces a request of `announcedBytes`, sends `start` of it, and then a byte now and then. */
export async function dribble(t, address, announcedBytes, start) {
  const client = await bareSocket(t, address)
  const { socket } = client
  socket.resume().write(sizePrefix(announcedBytes))
  socket.write(start)
  const timer = setInterval(() => socket.write(Buffer.of(0)), 50)
  socket.on('close', () => clearInterval(timer))
  return client
}

/** Sends `frames`, and reads none of the answers. */
export async function neverRead(t, address, frames) {
  const client = await bareSocket(t, address)
  client.socket.pause().write(frames)
  return client
}
