import { once } from 'node:events'
import { createServer } from 'node:net'

/** Listens on loopback until the test ends, and gives `{ host, port, address }`. */
export async function startFakeServer(t, onConnection) {
  const host = '127.0.0.1'
  const server = createServer((socket) => onConnection(socket.on('error', () => {})))
  await once(server.listen(0, host), 'listening')
  t.teardown(() => server.close())
  const { port } = server.address()
  return { host, port, address: `${host}:${port}` }
}
