// Producers, a consumer and an operator, on a topic that stays and one that is made anew.

import { createTopic, operate } from './operator.mjs'
import { consume, watchLatestOffset } from './consumer.mjs'
import { produce } from './producer.mjs'

export const replication = {
  name: 'replication',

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
