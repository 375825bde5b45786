import { once } from 'node:events'
import { connect, createServer } from 'node:net'

export const SYNC = 9
const PING = 11
const MULTI = 14

/** Calls back with each whole packet of ZooKeeper's protocol, and whether it is the handshake. */
function onPackets(socket, callback) {
  let buffered = Buffer.alloc(0)
  let count = 0
  socket.on('data', (data) => {
    buffered = Buffer.concat([buffered, data])
    while (buffered.length >= 4 && buffered.length >= 4 + buffered.readInt32BE(0)) {
      const packet = buffered.subarray(0, 4 + buffered.readInt32BE(0))
      buffered = buffered.subarray(packet.length)
      callback(packet, count++ === 0)
    }
  })
}

/**
 * Stands between one broker and a ZooKeeper server on loopback. `onWrite(number)` may choose the
 * fate of each write, counted from 1: 'lose reply' and 'lose request' break the connection, and so
 * does 'delay', which keeps the write in `delayed` until the test delivers it.
 */
export async function startProxy(t, port) {
  const sockets = new Set()
  const server = createServer({ noDelay: true }, (client) => {
    if (proxy.isCut) return client.destroy()
    const upstream = connect({ host: '127.0.0.1', port, noDelay: true })
    let lostXid
    let isDelaying = false
    for (const socket of [client, upstream]) {
      sockets.add(socket)
      socket.on('error', () => {}).on('close', () => sockets.delete(socket))
    }
    client.on('close', () => isDelaying || upstream.destroy())
    upstream.on('close', () => client.end())
    onPackets(client, (packet, isHandshake) => {
      if (isHandshake) proxy.handshakes++
      if (client.destroyed || proxy.isSilent) return
      proxy.largestRequest = Math.max(proxy.largestRequest, packet.length)
      const type = isHandshake ? undefined : packet.readInt32BE(8)
      if (type !== undefined && type !== PING) proxy.requestTypes.push(type)
      const fate = type === MULTI ? proxy.onWrite(++proxy.writes) : undefined
      if (fate === 'lose reply') lostXid = packet.readInt32BE(4)
      if (fate === 'delay') {
        isDelaying = true
        proxy.delayed.push(() => upstream.write(packet) && once(upstream, 'data'))
      }
      if (fate === 'lose request' || fate === 'delay') client.destroy()
      else upstream.write(packet)
    })
    onPackets(upstream, (packet, isHandshake) => {
      if (!isHandshake && packet.readInt32BE(4) === lostXid) client.destroy()
      else if (!client.destroyed && !proxy.isSilent) client.write(packet)
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const proxy = {
    address: `127.0.0.1:${server.address().port}`,
    handshakes: 0,
    writes: 0,
    largestRequest: 0,
    requestTypes: [],
    delayed: [],
    onWrite: () => undefined,
    isCut: false,
    /** Drops packets and keeps connections open. */
    isSilent: false,
    cut() {
      proxy.isCut = true
      for (const socket of sockets) socket.destroy()
    },
    mend() {
      proxy.isCut = proxy.isSilent = false
    },
  }
  t.teardown(() => {
    proxy.cut()
    server.close()
  })
  return proxy
}
