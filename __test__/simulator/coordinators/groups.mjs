// One group, whose members speak the classic protocol, the consumer protocol, or both.

import { CreatePartitionsApi } from '#dist/protocol/generated/apis.js'

import { ClassicMember } from './classic-member.mjs'
import { COORDINATOR_SETTINGS, hasLostRecords, OFFSETS, Operator } from './cluster.mjs'
import { ConsumerMember } from './consumer-member.mjs'
import { GroupHistory } from './group-history.mjs'
import { HEARTBEAT_MS, SESSION_MS, TOPIC } from './member.mjs'

const MIXES = [[ClassicMember], [ConsumerMember], [ClassicMember, ClassicMember, ConsumerMember]]
const SLOTS = [0, 1, 2]

export const groups = {
  name: 'groups',

  rareStates: [
    'a classic group has several members',
    'a consumer group has several members',
    'a live shard of __consumer_offsets is compared with its log',
    'a member gets partitions',
    'ConsumerGroupHeartbeat: UNKNOWN_MEMBER_ID',
    'OffsetCommit: NOT_COORDINATOR',
  ],

  config: (random) => ({
    ...COORDINATOR_SETTINGS,
    'group.initial.rebalance.delay.ms': random.pick([0, 300]),
    'group.min.session.timeout.ms': SESSION_MS,
    'group.consumer.session.timeout.ms': SESSION_MS,
    'group.consumer.heartbeat.interval.ms': HEARTBEAT_MS,
  }),

  async start(world) {
    const operator = new Operator(world)
    await operator.createTopic(TOPIC, 3)
    const history = new GroupHistory(world, await operator.createCoordinator(OFFSETS))
    const run = { world, history, kinds: world.random.pick(MIXES), isOver: false }
    const grow = () => {
      const topics = [{ name: TOPIC, count: 4, assignments: null }]
      return operator.ask(CreatePartitionsApi, 3, { topics, timeoutMs: 1000 })
    }
    const tasks = Promise.all([
      ...SLOTS.map((slot) => runMembers(run, slot)),
      operator.operate([grow]),
      history.offsets.watch(run),
    ]).catch(world.fail)
    const until = (whatIsAmiss) =>
      world.until(() => (hasLostRecords(world) ? undefined : whatIsAmiss()))

    return {
      async finish() {
        await until(() => history.unsettled(SLOTS.length, 3 * HEARTBEAT_MS))
        run.isOver = true
        await tasks
        await until(() => history.unsettled(0, 0))
      },
    }
  },
}

/** One member after another. Each leaves or dies, and once the faults stop only at the end. */
async function runMembers(run, slot) {
  const { world } = run
  const { random } = world
  for (let life = 0; !run.isOver; life++) {
    await world.sleep(random.below(random.pick([100, 3000])))
    const endMs = world.scheduler.nowMs + random.below(15_000)
    const isOver = () => run.isOver || (!world.isCalm && world.scheduler.nowMs > endMs)
    await new (random.pick(run.kinds))(run, `member-${slot}.${life}`).live(isOver)
  }
}
