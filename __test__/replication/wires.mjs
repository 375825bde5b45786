// Holds or loses chosen messages between the brokers of this thread.

import { ControllerClient } from '#dist/controller/controller-client.js'
import { Peers } from '#dist/native/peers.js'
import { FetchApi } from '#dist/protocol/generated/apis.js'
import { until } from '../support/until.mjs'

/** Calls that have been held, by `follower id -> leader port`. */
const heldFetches = new Map()

// oxlint-disable-next-line typescript/unbound-method
const { connect } = Peers.prototype
Peers.prototype.connect = function (host, port, events) {
  const peer = connect.call(this, host, port, events)
  let isClosed = false
  const send = (api, version, request, done) => {
    const inTurn = (call) => {
      const held = api === FetchApi && heldFetches.get(`${request.replicaState.replicaId}->${port}`)
      return held ? held.push(call) : call()
    }
    // A response's records last only while it is handled, so a held one is lost with its connection.
    const breakOff = () => {
      if (isClosed) return
      peer.close()
      events.onClose({ refused: false, message: 'a test lost a response' })
    }
    const receive = (response, frame) => {
      let isLate = false
      inTurn(() => (isLate ? breakOff() : done(response, frame)))
      isLate = true
    }
    inTurn(() => peer.send(api, version, request, receive))
  }
  return {
    send,
    close() {
      isClosed = true
      peer.close()
    },
  }
}

/** From now on nothing passes in these followers' fetches from a leader. Gives the undoing. */
export function stallFetches(t, leader, ...followerIds) {
  const keys = followerIds.map((id) => `${id}->${leader.server.endpoints[0].port}`)
  for (const key of keys) heldFetches.set(key, [])
  t.teardown(() => keys.forEach((key) => heldFetches.delete(key)))
  return () => {
    for (const key of keys) {
      const held = heldFetches.get(key)
      heldFetches.delete(key)
      for (const call of held) call()
    }
  }
}

/** Requests that have been caught, by the client that was to send them. */
const caughtChanges = new Map()

// oxlint-disable-next-line typescript/unbound-method
const { ask } = ControllerClient.prototype
ControllerClient.prototype.ask = function (operation, request) {
  const caught = operation === 'alterPartitions' && caughtChanges.get(this)
  const deliver = () => ask.call(this, operation, request)
  if (!caught) return deliver()
  return new Promise((answer) => caught.push({ request, deliver, answer }))
}

/** Catches a leader's ISR changes. Each is `{ request, deliver(), answer(reply) }`. */
export function catchIsrChanges(leader) {
  const { controller } = leader.server.controlPlane
  const caught = []
  caughtChanges.set(controller, caught)
  return { next: () => until(() => caught.shift()), stop: () => caughtChanges.delete(controller) }
}
