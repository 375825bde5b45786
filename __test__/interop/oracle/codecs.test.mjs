// The brokers' answers never fill some fields, such as a new leader's address. This covers them.

import { fileURLToPath } from 'node:url'

import test from 'ava'
import fc from 'fast-check'

import { runJava } from '#scripts/jvm/tools.js'

import { LAYOUTS, SEED } from '../../protocol/messages.mjs'

const RECODE = fileURLToPath(new URL('Recode.java', import.meta.url))

test("Kafka's codecs read arbitrary messages of ours, and write the same bytes", async (t) => {
  const samples = LAYOUTS.flatMap((layout) =>
    fc
      .sample(layout.arbitrary, { seed: SEED, numRuns: 20 })
      .map((message) => ({ ...layout, bytes: `0x${layout.encode(message).toString('hex')}` })),
  )
  const lines = samples.map(({ api, kind, version, bytes }) =>
    [api.key, kind, version, bytes].join(' '),
  )
  const { stdout, stderr, code } = await runJava(RECODE, [], { input: lines.join('\n') })
  t.is(code, 0, stderr)
  const recoded = stdout.split('\n')
  for (const [index, { title, bytes }] of samples.entries()) t.is(bytes, recoded[index], title)
})
