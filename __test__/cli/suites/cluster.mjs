// What one broker can show of the cluster commands. The rest is in several-brokers.mjs.
import { cliAt } from '../../support/cli.mjs'
import { metadataOf } from '../../support/ask.mjs'
import { NumberedTopic } from '../../support/consuming.mjs'

export function clusterSuite(test, addressOf) {
  test.serial('cluster describe and health show a lone broker', async (t) => {
    const cli = cliAt(t, addressOf())
    await NumberedTopic.create(addressOf(), 'cluster-lone')
    t.regex(
      await cli.ok('cluster health --wait 60'),
      /^The cluster is healthy\. It has 1 broker and/,
    )
    const { clusterId } = await metadataOf(addressOf())
    const described = await cli.json('cluster describe')
    t.like(described, { clusterId, controllerId: 1 })
    t.like(described.brokers, [{ id: 1, address: addressOf(), rack: null, state: 'up' }])
    t.is(described.brokers[0].replicas, described.partitions)
    t.true(described.partitions >= 3 && described.brokers[0].usableBytes > 0)
  })

  test.serial('cluster reassign and elect-leaders find nothing to do on it', async (t) => {
    const cli = cliAt(t, addressOf())
    await NumberedTopic.create(addressOf(), 'cluster-still')
    await cli.ok('cluster health --wait 60')
    t.is(await cli.ok('cluster reassign --spread 1'), 'Nothing needs to move.\n')
    t.deepEqual(await cli.json('cluster reassign --cancel'), { version: 1, partitions: [] })
    t.deepEqual(await cli.json('cluster elect-leaders'), { type: 'preferred', partitions: [] })

    const move = 'cluster reassign --topic cluster-still --partition'
    await cli.fails(`${move} 3 --replicas 1`, 4, /no partition 3\. Its last is 2/)
    await cli.fails(`${move} 0 --replicas 1,7`, 4, /no broker 7\. It has: 1\./)
    await cli.fails('cluster reassign --drain 1', 1, /needs a broker for each replica/)
    await cli.fails('cluster elect-leaders --topic clutser-still', 4, /mean "cluster-still"\?/)
  })
}
