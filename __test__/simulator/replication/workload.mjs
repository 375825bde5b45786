// Producers, a consumer and an operator, on a topic that stays and one that is made anew.

import { createTopic, operate } from './operator.mjs'
import { consume, watchLatestOffset } from './consumer.mjs'
import { produce } from './producer.mjs'

export const replication = {
  name: 'replication',

  /** A share of seeds that misses one of these has lost its bite. */
  rareStates: [
    'a controller outlasts its session',
    'a deposed leader appends',
    'a deposed leader commits',
    'a leader changes during a reassignment',
    'a leader comes from the ELR',
    "a new leader finds a retry's original",
    "a paused broker's session expires",
    'a reassignment removes the leader',
    'a request is repeated',
    'a write lands after its writer has given up',
    'a ZooKeeper read is stale',
    "an earlier epoch's batch is committed",
    'an ELR member loses committed records',
    'an ISR change is held up',
    'an ISR member loses committed records',
    'ListOffsets: OFFSET_NOT_AVAILABLE',
    'log: Cut records that the leader lacks',
    'log: Deposed the controller',
    'log: No replica was known to be complete, so the longest log leads: records may be lost',
    'log: Set aside a damaged replica, to copy it from its leader again',
    "log: Starting again at the leader's log start",
    'operation: recreate',
    'the answer to a ZooKeeper write is lost',
  ],

  config: () => ({}),

  async start(world) {
    const { random } = world
    const run = { world, isStopping: false, minIsr: random.pick([1, 2, 2, 2, 2, 2, 3]) }
    const client = world.client('operator')
    await createTopic(run, client, 'steady')
    if (random.chance(0.5)) await createTopic(run, client, 'passing')
    const tasks = [
      produce(run, 1n),
      produce(run, 2n),
      random.chance(0.5) && produce(run),
      random.chance(0.4) && keepLulls(run),
      consume(run),
      watchLatestOffset(run, 'steady'),
      operate(run, client),
    ]
    const ended = Promise.all(tasks).catch(world.fail)
    return {
      finish() {
        run.isStopping = true
        return ended
      },
    }
  },
}

/** In a lull the producers only retry, so that an epoch can pass without a write. */
async function keepLulls(run) {
  const { world } = run
  while (!run.isStopping) {
    await world.nextMetadata(2000)
    await world.sleep(world.random.below(1000))
    run.isInLull = world.random.chance(0.6)
  }
}
