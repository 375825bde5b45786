import assert from 'node:assert/strict'
import { ErrorCode } from '#dist/protocol/errors.js'
import { FindCoordinatorApi, OffsetCommitApi } from '#dist/protocol/generated/apis.js'
import { ask } from '../support/ask.mjs'
import { until } from '../support/until.mjs'

export const HTTP = { 'klamm.http.listener': '127.0.0.1:0' }

/** Gives `{ status, headers, text }`. */
export async function get(httpAddress, path, options) {
  const response = await fetch(`http://${httpAddress}${path}`, options)
  return { status: response.status, headers: response.headers, text: await response.text() }
}

/** The values by series, each written as in the text: `name{label="value"}`. */
export async function scrape(httpAddress) {
  const { status, text } = await get(httpAddress, '/metrics')
  assert.equal(status, 200)
  const lines = text.trimEnd().split('\n')
  const keys = lines.map((line) => (line.startsWith('#') ? line : line.replace(/ \S+$/, '')))
  assert.equal(new Set(keys).size, keys.length, 'a series or a header is repeated')
  return Object.fromEntries(
    lines.flatMap((line, at) =>
      line.startsWith('#') ? [] : [[keys[at], Number(line.slice(keys[at].length))]],
    ),
  )
}

/** Commits, at the group's coordinator, an offset for each partition of each topic in `offsets`. */
export async function commitAnywhere(address, groupId, offsets) {
  const topics = Object.entries(offsets).map(([name, ofTopic]) => ({
    name,
    partitions: ofTopic.map((committedOffset, partitionIndex) => {
      return { partitionIndex, committedOffset }
    }),
  }))
  return until(async () => {
    const found = await ask(address, FindCoordinatorApi, 3, { key: groupId })
    if (found.errorCode !== ErrorCode.NONE) return undefined
    const answer = await ask(`${found.host}:${found.port}`, OffsetCommitApi, 9, { groupId, topics })
    return answer.topics[0].partitions[0].errorCode === ErrorCode.NONE && found.nodeId
  })
}
