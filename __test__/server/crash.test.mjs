import { appendFile, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import test from 'ava'
import { CrashTest, TOPIC } from '../support/crash.mjs'
import { batchOf } from '../support/requests.mjs'

const filesOf = async (folder) =>
  (await readdir(folder)).toSorted().map((name) => join(folder, name))
const isSegment = (file) => file.endsWith('.log')

const HARM = {
  'kill -9 under load': () => {},
  'a torn tail': async (folder) => {
    const active = (await filesOf(folder)).findLast(isSegment)
    await appendFile(active, batchOf(['torn'.repeat(100)]).subarray(0, 200))
  },
  'deleted indexes': async (folder) => {
    const indexes = (await filesOf(folder)).filter((file) => file.endsWith('index'))
    if (indexes.length === 0) throw new Error(`${folder} has no index to delete`)
    await Promise.all(indexes.map((file) => rm(file)))
  },
}

for (const [name, harm] of Object.entries(HARM)) {
  test.serial(
    `after ${name}, acknowledged records are in place and resent ones are not doubled`,
    async (t) => {
      const crash = await CrashTest.start(t)
      for (const records of [4000, 700]) {
        await crash.loadAndKill(records)
        await harm(join(crash.dataDir, `${TOPIC}-0`))
        await crash.start()
        await crash.check()
      }
    },
  )
}
