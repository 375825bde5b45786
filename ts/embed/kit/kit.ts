import type { Rule } from '../../server/faults/rule.js'
import { integer, text } from '../checks.js'
import type { Deployment } from '../deployment.js'
import { InTurn } from '../in-turn.js'
import type { BrokerThread } from '../member.js'
import type * as Arguments from './arguments.js'
import type * as Groups from './groups.js'
import type * as Records from './records.js'
import type { ArmedFault, TestKit } from './test-kit.js'
import type { Workspace } from './workspace.js'

// Loaded on first use, so that a start does not wait for them.
const checks = (): typeof Arguments => require('./arguments.js')
const groups = (): typeof Groups => require('./groups.js')
const records = (): typeof Records => require('./records.js')

/** A hundred years, in all. */
const CLOCK_AHEAD_MS_MAX = 100 * 365 * 24 * 3_600_000

/** Its methods need no `this`, and reject for a wrong argument. */
export function testKitOf(workspace: Workspace): TestKit {
  const { deployment } = workspace
  const readTopic = async (topic: unknown, options?: unknown) => {
    const name = checks().checkTopic('read: topic', topic)
    const checked = checks().checkRead('read: options', options)
    return records().read(await workspace.members(), name, checked)
  }
  return {
    async write(topic, list) {
      const name = checks().checkTopic('write: topic', topic)
      const checked = checks().checkRecords('write: records', list)
      return records().write(await workspace.members(), name, checked)
    },
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- `encoding` picks the overload
    read: readTopic as TestKit['read'],
    async deleteRecords(topic) {
      const only =
        topic === undefined ? undefined : checks().checkTopic('deleteRecords: topic', topic)
      return records().deleteRecords(await workspace.members(), only)
    },
    async waitForGroup(groupId, options) {
      const id = text('waitForGroup: groupId', groupId, "a group's id")
      const { size, timeoutMs } = checks().checkGroupWait('waitForGroup: options', options)
      return groups().waitForGroup(await workspace.members(), id, size, timeoutMs)
    },
    async waitForNoLag(groupId, options) {
      const id = text('waitForNoLag: groupId', groupId, "a group's id")
      const { topics, timeoutMs } = checks().checkLagWait('waitForNoLag: options', options)
      return groups().waitForNoLag(await workspace.members(), id, topics, timeoutMs)
    },
    reset: () => workspace.reset(),
    snapshot: async (folder) => workspace.snapshot(text('snapshot: folder', folder, 'a path')),
    async advanceClock(ms, options) {
      const keepsMembers = checks().checkAdvance('advanceClock: options', options)
      integer('advanceClock: ms', ms, 0, CLOCK_AHEAD_MS_MAX - deployment.clockAheadMs)
      workspace.checkClockMayAdvance()
      await tellAll(
        deployment,
        ({ calls }) => calls.call('advanceClock', ms, keepsMembers),
        () => {
          deployment.clockAheadMs += ms
        },
      )
    },
    failNext: async (fault) => arm(deployment, checks().checkFailure('failNext: fault', fault)),
    delayNext: async (fault) => arm(deployment, checks().checkDelay('delayNext: fault', fault)),
    dropConnections: () => tellAll(deployment, ({ calls }) => calls.call('dropConnections')),
  }
}

async function arm(deployment: Deployment, rule: Rule): Promise<ArmedFault> {
  await tellAll(
    deployment,
    ({ calls }) => calls.call('intercept', rule),
    () => {
      // Only a broker can judge the rule's names.
      if (deployment.members.every(({ running, isPaused }) => !running || isPaused)) {
        throw new Error('Every running broker is paused. Call resume() first.')
      }
    },
  )
  return {
    get remaining() {
      return Math.max(0, Atomics.load(rule.remaining, 0))
    },
  }
}

/** In turn with restarts, so that no broker is missed while it starts. A paused one hears it later. */
function tellAll(
  { members }: Deployment,
  tell: (thread: BrokerThread) => Promise<void>,
  onTelling?: () => void,
): Promise<void> {
  return InTurn.takeAll(
    members.map(({ turns }) => turns),
    async () => {
      if (!members.some(({ running }) => running)) throw new Error('No broker is running.')
      onTelling?.()
      await Promise.all(members.map((member) => member.tell(tell)))
    },
  )
}
