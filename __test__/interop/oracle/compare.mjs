import { isDeepStrictEqual } from 'node:util'

import { errorsIn, transcribeAll } from './conversation.mjs'

const CASE_TIMEOUT_MS = 60_000

/** Declares a test for each case. `brokers` gives `{ kafka, klamm }` once they have started. */
export function compareCases(test, cases, brokers) {
  for (const [index, oracleCase] of cases.entries()) {
    test.serial(oracleCase.title, async (t) => {
      t.timeout(CASE_TIMEOUT_MS)
      const { kafka, klamm } = brokers()
      const { versions, errors, differences } = oracleCase
      const runOn = (broker) => transcribeAll(broker, oracleCase, `case${index}`)
      if (oracleCase.unansweredByKafka)
        return t.deepEqual(distinct(errorsIn(await runOn(klamm))), distinct(errors))

      const [expected, actual] = await Promise.all([runOn(kafka), runOn(klamm)])
      t.deepEqual(distinct(errorsIn(expected)), distinct(errors), "the errors in Kafka's answers")
      allowDifferences(t, differences, expected)
      for (const [at, version] of versions.entries()) {
        t.deepEqual(actual[at], expected[at], `version ${version} (- Klamm, + Kafka)`)
      }
    })
  }
}

/** Turns Kafka's transcripts into what Klamm must say. */
export function allowDifferences(t, differences, transcripts) {
  for (const { name, adapt } of differences) {
    const before = structuredClone(transcripts)
    for (const transcript of transcripts) for (const entry of transcript) adapt(entry, transcript)
    t.false(isDeepStrictEqual(before, transcripts), `the case shows the difference "${name}"`)
    t.log(`Allowed difference: ${name}`)
  }
}

/** In a fixed order, since ava compares even sets by their order. */
export function distinct(values) {
  return [...new Set(values)].map(String).toSorted((a, b) => a.localeCompare(b))
}
