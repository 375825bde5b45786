// A connection that can send anything, bare messages too, and gives each answer as a short text.

import { once } from 'node:events'
import net from 'node:net'

import { errorName } from '#dist/protocol/errors.js'
import {
  MetadataApi,
  SaslAuthenticateApi,
  SaslHandshakeApi,
} from '#dist/protocol/generated/apis.js'
import { decodeResponseHeader } from '#dist/protocol/headers.js'
import { Reader } from '#dist/protocol/reader.js'

import { encodeFrame } from '../../support/client.mjs'
import { scramClient } from '../../support/sasl.mjs'

export const CLOSED = 'CLOSED'

export async function talkTo(t, address) {
  const [host, port] = address.split(':')
  const socket = net.connect({ host, port: Number(port), noDelay: true })
  t.teardown(() => socket.destroy())
  await once(socket, 'connect')
  return new Talk(socket)
}

async function* framesOf(socket) {
  let bytes = Buffer.alloc(0)
  try {
    for await (const chunk of socket) {
      bytes = Buffer.concat([bytes, chunk])
      while (bytes.length >= 4 && bytes.length >= 4 + bytes.readInt32BE()) {
        const end = 4 + bytes.readInt32BE()
        yield bytes.subarray(4, end)
        bytes = bytes.subarray(end)
      }
    }
  } catch (error) {
    if (!['ECONNRESET', 'EPIPE'].includes(error.code)) throw error
  }
}

class Talk {
  /** Of SaslAuthenticate. */
  version = 2
  /** The last response, whole. */
  last
  #frames
  #isBare = false

  constructor(socket) {
    this.socket = socket
    this.#frames = framesOf(socket)
  }

  /** The next frame, or CLOSED. */
  async next() {
    return (await this.#frames.next()).value ?? CLOSED
  }

  /** Gives the name of the error. Calls that are not awaited are pipelined. */
  async ask(api, version, request) {
    this.socket.write(encodeFrame(api, version, request))
    const frame = await this.next()
    if (frame === CLOSED) return CLOSED
    const reader = new Reader(frame)
    decodeResponseHeader(reader, api, version)
    this.last = api.codec.decodeResponse(reader, version)
    return errorName(this.last.errorCode ?? 0)
  }

  /** A request that needs a login. */
  work() {
    return this.ask(MetadataApi, 12, { topics: [] })
  }

  handshake(mechanism, version = 1) {
    this.#isBare = version === 0
    return this.ask(SaslHandshakeApi, version, { mechanism })
  }

  /** Gives the broker's challenge, or else its error and message. */
  async say(text) {
    const authBytes = Buffer.from(text)
    if (this.#isBare) {
      const size = Buffer.alloc(4)
      size.writeInt32BE(authBytes.length)
      this.socket.write(Buffer.concat([size, authBytes]))
      return String(await this.next())
    }
    const error = await this.ask(SaslAuthenticateApi, this.version, { authBytes })
    if (error === CLOSED) return CLOSED
    return error === 'NONE' ? String(this.last.authBytes) : `${error}: ${this.last.errorMessage}`
  }

  /** A handshake and one message. */
  async begin(mechanism, text, handshakeVersion) {
    const error = await this.handshake(mechanism, handshakeVersion)
    return error === 'NONE' ? this.say(text) : error
  }

  /** Gives '' if the broker accepts the proof and gives its own. */
  async scram(mechanism, user, { password, changeNonce, handshakeVersion } = {}) {
    const client = scramClient(mechanism, user, password, changeNonce)
    const serverFirst = await this.begin(mechanism, client.first, handshakeVersion)
    if (!serverFirst.startsWith('r=CLIENT')) return serverFirst
    const { final, serverFinal } = client.answer(serverFirst)
    const answer = await this.say(final)
    return answer === serverFinal ? '' : answer || 'NO PROOF'
  }
}
