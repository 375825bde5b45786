// Outbound connections as promises, and a server that answers as it is told.

import { once } from 'node:events'
import net from 'node:net'

/** `ask` resolves to the response, and `closed` to what `onClose` got. */
export function dial(broker, { host = '127.0.0.1', port }) {
  const events = {}
  const opened = new Promise((resolve) => (events.onOpen = resolve))
  const closed = new Promise((resolve) => (events.onClose = resolve))
  const peer = broker.server.engine.peers.connect(host, port, events)
  const ask = (api, version, request = {}) =>
    new Promise((resolve) => peer.send(api, version, request, resolve))
  return { ...peer, opened, closed, ask }
}

/** Calls `answer(socket, correlationId)` for each request, with the id as its four bytes. */
export async function startScriptedPeer(t, answer) {
  const server = net.createServer({ noDelay: true }, (socket) => {
    let unread = Buffer.alloc(0)
    // The broker resets a connection whose bytes it refuses to read.
    socket.on('error', () => {})
    socket.on('data', (chunk) => {
      unread = Buffer.concat([unread, chunk])
      while (unread.length >= 4 && unread.length >= 4 + unread.readInt32BE()) {
        answer(socket, unread.subarray(8, 12))
        unread = unread.subarray(4 + unread.readInt32BE())
      }
    })
  })
  t.teardown(() => void server.close())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return { port: server.address().port }
}
