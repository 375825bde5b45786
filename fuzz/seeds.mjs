// Valid inputs for each target to start from.

import fc from 'fast-check'

import { buildBatch } from '../__test__/support/batches.mjs'
import { framed } from '../__test__/support/bytes.mjs'
import { REQUESTS } from '../__test__/support/random-requests.mjs'

const requests = () => REQUESTS.flatMap((it) => fc.sample(it, { seed: 1, numRuns: 4 }))
const withChoice = (choice, bytes) => Buffer.concat([Buffer.of(choice), bytes])

function batches() {
  const records = [
    { key: 'a', value: 'x'.repeat(90), headers: [{ key: 'h', value: 'v' }] },
    { key: 'b', value: null },
    { key: 'a', value: 'y' },
  ]
  return ['none', 'gzip', 'snappy', 'lz4', 'zstd'].flatMap((compression) =>
    [0, 2, 4, 8].map((choice) => withChoice(choice, buildBatch({ records, compression }))),
  )
}

const SASL_MESSAGES = [
  '\0alice\0secret',
  'n,a=alice,n=al=2Cice,r=abcdef,tokenauth=false',
  'c=biws,r=abcdefgh,p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=',
  'r=abcdefgh,s=c2FsdA==,i=4096',
  'n,a=alice,\x01auth=Bearer a.b.c\x01key=value\x01\x01',
  'a.b.PlainLoginModule required username="a\\"b" /* c */ user_a=x; // d',
  'KafkaServer {\n  a.b.ScramLoginModule optional\n  password="x";\n};',
]

export const SEEDS = {
  frames: () => requests().map((it) => withChoice(12, Buffer.concat([framed(it), framed(it)]))),
  batches,
  requests,
  broker: requests,
  sasl: () => SASL_MESSAGES.map((text) => Buffer.from(text)),
}
