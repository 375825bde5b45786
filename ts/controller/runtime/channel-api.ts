import type { Peers } from '../../native/peers.js'
import type { Api } from '../../protocol/api.js'
import type { Dialler } from './services.js'

const VERSION = 0

/**
 * Carries the controller channel in Kafka's framing, under a key far above Kafka's own. Each way,
 * the body is one bytes field. Its content has a version of its own.
 */
export const ChannelApi: Api<Buffer, Buffer> = {
  key: 10_000,
  name: 'ControllerChannel',
  minVersion: VERSION,
  maxVersion: VERSION,
  firstFlexibleVersion: Infinity,
  codec: {
    decodeRequest: (reader) => reader.bytes(false),
    encodeResponse: (writer, _version, response) => writer.bytes(response, false),
    encodeRequest: (writer, _version, request) => writer.bytes(request, false),
    decodeResponse: (reader) => reader.bytes(false),
  },
}

export function peersDialler(peers: Peers): Dialler {
  return {
    dial({ host, port }, events) {
      const peer = peers.connect(host, port, events)
      return {
        send: (message, done) => peer.send(ChannelApi, VERSION, message, done),
        close: () => peer.close(),
      }
    },
  }
}
