// A bare client: one connection, any request at any version, no retries and no metadata.

import { once } from 'node:events'
import net from 'node:net'
import { connect as connectTls } from 'node:tls'

import { decodeResponseHeader, encodeRequestHeader } from '#dist/protocol/headers.js'
import { Reader } from '#dist/protocol/reader.js'
import { Writer } from '#dist/protocol/writer.js'

const SIZE_BYTES = 4
const DEFAULT_CLIENT_ID = 'klamm-test'

export class ConnectionClosedError extends Error {
  name = 'ConnectionClosedError'
}

/** A whole request, size included. Fields left out of `request` get their defaults. */
export function encodeFrame(api, version, request = {}, options = {}) {
  const { correlationId = 0, clientId = DEFAULT_CLIENT_ID } = options
  const writer = new Writer()
  writer.int32(0)
  encodeRequestHeader(writer, api, version, correlationId, clientId)
  api.codec.encodeRequest(writer, version, request)
  writer.buffer.writeInt32BE(writer.offset - SIZE_BYTES)
  return writer.buffer.subarray(0, writer.offset)
}

/** `address` is `host:port`, with an IPv6 host in brackets. `tls` has options for node:tls. */
export async function connect(address, { clientId = DEFAULT_CLIENT_ID, tls } = {}) {
  const { hostname, port } = new URL(`tcp://${address}`)
  const host = hostname.replaceAll(/[[\]]/g, '')
  const socket = (tls ? connectTls : net.connect)({ host, port: Number(port), ...tls })
  await once(socket.setNoDelay(), tls ? 'secureConnect' : 'connect')
  return new Client(socket, clientId)
}

class Client {
  #clientId
  #nextCorrelationId = 1
  #waiting = []
  #chunks = []
  #bufferedBytes = 0
  #neededBytes = SIZE_BYTES
  #closeCause

  constructor(socket, clientId) {
    this.socket = socket
    this.#clientId = clientId
    socket.on('data', (chunk) => this.#receive(chunk))
    socket.on('error', (error) => (this.#closeCause = error))
    /** Resolves once either side has closed the connection. */
    this.closed = new Promise((resolve) => {
      socket.on('close', () => {
        for (const { api, reject } of this.#waiting.splice(0)) reject(this.#closedError(api))
        resolve()
      })
    })
  }

  /** Resolves to the decoded answer. Calls that are not awaited are pipelined. */
  send(api, version, request, options) {
    return this.expect(api, version, this.sendOnly(api, version, request, options))
  }

  /** Sends a request that gets no answer, and gives its correlation id. */
  sendOnly(api, version, request, options = {}) {
    const { correlationId = this.#nextCorrelationId++, clientId = this.#clientId } = options
    this.socket.write(encodeFrame(api, version, request, { correlationId, clientId }))
    return correlationId
  }

  /** Awaits the answer to a request that was just written to `socket` by other means. */
  expect(api, version, correlationId) {
    return new Promise((resolve, reject) => {
      if (this.socket.destroyed) reject(this.#closedError(api))
      else this.#waiting.push({ api, version, correlationId, resolve, reject })
    })
  }

  close() {
    this.socket.destroy()
    return this.closed
  }

  #closedError(api) {
    const cause = this.#closeCause
    const message = `The connection closed before ${api.name} was answered`
    return new ConnectionClosedError(cause ? `${message}: ${cause.message}` : message, { cause })
  }

  #receive(chunk) {
    this.#chunks.push(chunk)
    this.#bufferedBytes += chunk.length
    if (this.#bufferedBytes < this.#neededBytes) return
    let rest = Buffer.concat(this.#chunks)
    for (;;) {
      this.#neededBytes = SIZE_BYTES + (rest.length < SIZE_BYTES ? 0 : rest.readUInt32BE())
      if (rest.length < this.#neededBytes) break
      this.#answer(rest.subarray(SIZE_BYTES, this.#neededBytes))
      rest = rest.subarray(this.#neededBytes)
    }
    this.#chunks = [rest]
    this.#bufferedBytes = rest.length
  }

  /** Stricter than a real client: an answer must come in order and have no spare byte. */
  #answer(frame) {
    const next = this.#waiting.shift()
    if (!next) return void this.socket.destroy(new Error('An answer came that nobody waits for'))
    const { api, version, correlationId, resolve, reject } = next
    try {
      const reader = new Reader(frame)
      const answered = decodeResponseHeader(reader, api, version)
      if (answered !== correlationId) {
        throw new Error(`The answer to request ${answered} came in place of ${correlationId}`)
      }
      const response = api.codec.decodeResponse(reader, version)
      if (reader.remaining > 0) {
        throw new Error(`${reader.remaining} bytes follow the answer to ${api.name} v${version}`)
      }
      resolve(response)
    } catch (error) {
      reject(error)
    }
  }
}
