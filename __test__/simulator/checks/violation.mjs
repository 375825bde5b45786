import assert from 'node:assert/strict'

import { running } from '../scheduler.mjs'

/** Ends the run. It does not throw, since the product would catch that and go on. */
export function violation(message) {
  running.world.fail(new assert.AssertionError({ message }))
}
