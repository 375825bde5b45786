// A worker that pipelines Produce requests on several connections, so that it can go on while the
// test's thread, and with it the broker's handlers, stands still.

import { parentPort, workerData } from 'node:worker_threads'
import { ProduceApi } from '#dist/protocol/generated/apis.js'
import { connect, encodeFrame } from './client.mjs'
import { batchOf, produceRequest } from './requests.mjs'

const { address, topic, connections, valueBytes, counters } = workerData
const [SENT, BLOCKED, STOP] = [0, 1, 2]
const frame = encodeFrame(ProduceApi, 9, produceRequest(topic, batchOf([Buffer.alloc(valueBytes)])))

async function flood(client) {
  const answers = []
  while (Atomics.load(counters, STOP) === 0) {
    answers.push(client.expect(ProduceApi, 9, 0))
    Atomics.add(counters, SENT, 1)
    const written = new Promise((resolve) => client.socket.write(frame, resolve))
    // Node writes at once what the kernel takes, and keeps only the rest.
    const isBlocked = Number(client.socket.writableLength > 0)
    Atomics.add(counters, BLOCKED, isBlocked)
    await written
    Atomics.sub(counters, BLOCKED, isBlocked)
  }
  const responses = await Promise.all(answers)
  await client.close()
  return responses.map((response) => response.responses[0].partitionResponses[0].baseOffset)
}

const clients = await Promise.all(Array.from({ length: connections }, () => connect(address)))
parentPort.postMessage(await Promise.all(clients.map(flood)))
