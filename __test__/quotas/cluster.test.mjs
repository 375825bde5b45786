import test from 'ava'
import { AlterClientQuotasApi, ProduceApi } from '#dist/protocol/generated/apis.js'
import { startTestCluster } from '../support/cluster.mjs'
import { connect } from '../support/client.mjs'
import { alteration, quotasOf, setQuotas } from '../support/quotas.mjs'
import { batchOf, produceRequest } from '../support/requests.mjs'
import { HTTP, scrape } from '../metrics/scrape.mjs'

test('quotas for everyone reach every broker, and spare replication and the controller', async (t) => {
  const topics = {
    t: { partitions: 1, replicationFactor: 2, config: { 'min.insync.replicas': '2' } },
  }
  const cluster = await startTestCluster(t, { brokers: 2, topics, config: HTTP })
  const [controller, other] = cluster.brokers
  const quotas = { consumer_byte_rate: 1, request_percentage: 1e-12 }
  const admin = await other.connect()
  await setQuotas(admin, { 'client-id': 'klamm-test' }, { request_percentage: 1e6 })
  await setQuotas(admin, { 'client-id': null }, quotas)
  t.deepEqual(await quotasOf(await controller.connect(), { 'client-id': null }), quotas)

  const leader = await cluster.broker(cluster.partition('t').leader).connect()
  const write = (client) =>
    client.send(ProduceApi, 12, produceRequest('t', batchOf(['x'.repeat(100_000)])))
  for (let count = 0; count < 5; count++) {
    const { responses, throttleTimeMs } = await write(leader)
    t.deepEqual([responses[0].partitionResponses[0].errorCode, throttleTimeMs], [0, 0])
  }
  const entries = [alteration({ user: 'alice' }, { request_percentage: Infinity })]
  const [refused] = (await admin.send(AlterClientQuotasApi, 1, { entries })).entries
  t.is(refused.errorMessage, 'request_percentage must be a finite number.')

  for (const broker of cluster.brokers) {
    const series = Object.entries(await scrape(broker.server.httpAddress))
    const counts = series.filter(([name]) => name.startsWith('klamm_quota_throttled_requests'))
    t.deepEqual(
      counts.map(([, count]) => count),
      [0, 0, 0],
    )
    const stranger = await connect(broker.address, { clientId: 'stranger' })
    t.teardown(() => stranger.close())
    t.is((await write(stranger)).throttleTimeMs, 1000)
  }
})
