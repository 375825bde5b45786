// Whole requests, sent to a broker in this process, so that coverage guides the fuzzer through the
// handlers too. A finding is an error in the broker's log, or a broker that no longer answers.

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

import { TestBroker } from '../__test__/support/broker.mjs'
import { BROKER_OPTIONS, sendAll } from '../__test__/support/random-requests.mjs'

/** Inputs build on what earlier ones left, up to this many. */
const INPUTS_PER_BROKER = 200
/** Jazzer.js does not say when it has ended, and a running broker keeps the process alive. */
const IDLE_MS = 5000

let broker
let inputs = 0
let idleTimer

async function discardBroker() {
  const ended = broker
  broker = undefined
  await ended.kill()
  rmSync(ended.dataDir, { recursive: true })
}

export async function fuzz(input) {
  clearTimeout(idleTimer)
  if (++inputs % INPUTS_PER_BROKER === 0 && broker) await discardBroker()
  if (!broker) {
    broker = new TestBroker(mkdtempSync(join(tmpdir(), 'klamm-fuzz-')), BROKER_OPTIONS)
    await broker.start()
  }
  try {
    await sendAll(broker, [Buffer.from(input)])
  } finally {
    idleTimer = setTimeout(() => void discardBroker(), IDLE_MS)
  }
}
