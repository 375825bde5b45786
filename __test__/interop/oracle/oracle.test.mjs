// Sends the same requests to Kafka 4.4 and to Klamm, and compares the answers.

import { readFileSync } from 'node:fs'

import test from 'ava'

import { ApiVersionsApi } from '#dist/protocol/generated/apis.js'

import { connect } from '../../support/client.mjs'
import { transactionalClientsSuite } from '../clients/transactional-clients.mjs'
import { startKlamm, startOracle } from './brokers.mjs'
import { CASES } from './cases.mjs'
import { compareCases, distinct } from './compare.mjs'
import { SECURED_CASES } from './secured/cases.mjs'
import { ACCESS_DIFFERENCES } from './secured/differences.mjs'

const ALL_CASES = [...CASES, ...SECURED_CASES]
/** Marks a row of the table that no case can reach, such as one that needs a restart. */
const NOT_COMPARED = '†'

let kafka
let klamm

test.before(async () => {
  klamm = await startKlamm()
  kafka = await startOracle()
})

test.after.always(() => Promise.all([kafka?.stop(), klamm?.stop()]))

compareCases(test, CASES, () => ({ kafka, klamm }))

// What these expect of Klamm must be true of Kafka.
transactionalClientsSuite(test, () => kafka.address)

test('every API and version that Klamm advertises has a case', async (t) => {
  const client = await connect(klamm.address)
  t.teardown(() => client.close())
  for (const { apiKey, minVersion, maxVersion } of (await client.send(ApiVersionsApi, 0)).apiKeys) {
    const cases = ALL_CASES.filter(({ api, isFraming }) => api.key === apiKey && !isFraming)
    t.true(cases.length > 0, `API ${apiKey} has cases`)
    // Produce is advertised from 0 and served from 3, in Kafka too.
    const first = Math.max(minVersion, cases[0].api.minVersion)
    const served = Array.from({ length: maxVersion - first + 1 }, (_, step) => first + step)
    t.deepEqual(distinct(cases.flatMap(({ versions }) => versions)), distinct(served))
  }
})

test('docs/compatibility.md lists the advertised versions', async (t) => {
  const client = await connect(klamm.address)
  t.teardown(() => client.close())
  const { apiKeys } = await client.send(ApiVersionsApi, 0)
  t.deepEqual(
    tableUnder('APIs').map(([, key, versions]) => [key, versions]),
    apiKeys
      .toSorted((a, b) => a.apiKey - b.apiKey)
      .map(({ apiKey, minVersion, maxVersion }) => [`${apiKey}`, `${minVersion}-${maxVersion}`]),
  )
})

test('docs/compatibility.md lists the differences that the cases allow, and no other', (t) => {
  const allowed = [
    ...ALL_CASES.flatMap(({ differences }) => differences),
    ...Object.values(ACCESS_DIFFERENCES).flat(),
  ]
  const names = tableUnder('Intended differences').map(([name]) => name)
  t.deepEqual(
    distinct(names.filter((name) => !name.endsWith(NOT_COMPARED))),
    distinct(allowed.map(({ name }) => name)),
  )
})

/** The cells of the table in one section of the page, without its head. */
function tableUnder(heading) {
  const sections = readFileSync('docs/compatibility.md', 'utf8').split(/^## /m)
  const lines = sections.find((section) => section.startsWith(`${heading}\n`)).split('\n')
  const rows = lines.filter((line) => line.startsWith('|')).slice(2)
  return rows.map((row) =>
    row
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  )
}
