import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { ServerProcess } from '#scripts/server-process.js'
import { commitAnywhere } from '../../metrics/scrape.mjs'
import { produceOne } from '../../support/ask.mjs'
import { addressOfLeader, startEmbeddedCluster } from '../../support/embedded-cluster.mjs'
import { ROOT } from '../../support/node-process.mjs'
import { reservePorts } from '../../support/ports.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'
import { ALERT_CASES, EVALUATED_AT } from './alert-cases.mjs'
import { findProgram, run } from './programs.mjs'

const RULES = join(ROOT, 'monitoring/alerts.yml')
const rules = readFileSync(RULES, 'utf8')
const prometheus = await findProgram('prometheus')
const promtool = await findProgram('promtool')

test('promtool accepts the rules', async (t) => {
  const { stdout } = await run(promtool, ['check', 'rules', '--lint-fatal', RULES])
  t.regex(stdout, new RegExp(`SUCCESS: ${Object.keys(ALERT_CASES).length} rules found`))
})

test('each rule fires when it should, and not on a near miss', async (t) => {
  const names = [...rules.matchAll(/alert: (\w+)/g)].map(([, name]) => name)
  t.deepEqual(Object.keys(ALERT_CASES), names)
  const tests = Object.entries(ALERT_CASES).flatMap(([name, { labels, fires, quiet }]) => {
    const firing = `ALERTS{alertname="${name}", alertstate="firing"}`
    const expr = `sum without (alertname, alertstate, severity) (${firing})`
    const pairs = Object.entries(labels).map(([key, text]) => `${key}="${text}"`)
    const expect = (series, samples) => ({
      name,
      interval: '1m',
      input_series: series,
      promql_expr_test: [{ expr, eval_time: EVALUATED_AT, exp_samples: samples }],
    })
    const alert = { labels: `{${pairs.join()}}`, value: 1 }
    return [expect(fires, [alert]), ...quiet.map((series) => expect(series, []))]
  })
  const file = join(scratchFolder(t), 'rule-tests.yml')
  writeFileSync(file, JSON.stringify({ rule_files: [RULES], tests }))
  t.regex((await run(promtool, ['test', 'rules', file])).stdout, /SUCCESS/)
})

/** Gives a function that calls its HTTP API. */
async function startPrometheus(t, targets) {
  const server = new ServerProcess('Prometheus')
  t.teardown(() => server.stop())
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [RULES],
    scrape_configs: [{ job_name: 'klamm', static_configs: [{ targets }] }],
  }
  writeFileSync(join(server.folder, 'prometheus.yml'), JSON.stringify(config))
  const address = `127.0.0.1:${await reservePorts(t, 1)}`
  server.launch(prometheus, [
    '--config.file=prometheus.yml',
    '--storage.tsdb.path=data',
    `--web.listen-address=${address}`,
  ])
  await until(async () => {
    server.assertRunning()
    return (await fetch(`http://${address}/-/ready`).catch(() => undefined))?.ok
  }, 100)
  return async (path, parameters) => {
    const url = `http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`
    return (await (await fetch(url)).json()).data
  }
}

test('Prometheus scrapes a cluster, finds all that the rules name, and sees a broker die', async (t) => {
  const cluster = await startEmbeddedCluster(t, {
    topics: { t: {} },
    config: { 'klamm.http.listener': '127.0.0.1:0', 'offsets.topic.num.partitions': 1 },
  })
  const leader = await addressOfLeader(cluster, 't')
  for (const value of ['a', 'b', 'c']) await produceOne(leader, 't', value)
  await commitAnywhere(leader, 'say "hi" \\ {é},=\n', { t: [1] })
  const targets = [1, 2, 3].map((id) => cluster.broker(id).httpAddress)
  const api = await startPrometheus(t, targets)
  const query = async (text) => (await api('query', { query: text })).result
  const valueOf = async (text) => Number((await query(text))[0]?.value[1])

  await until(async () => (await valueOf('sum(up)')) === 3, 200)
  for (const name of new Set(rules.match(/\b(kafka|klamm)_\w+/g))) {
    t.not((await query(name)).length, 0, name)
  }
  const queueTime = 'kafka_network_requestmetrics_requestqueuetimems'
  t.is((await query(`${queueTime}{quantile="0.50", request="Produce"}`)).length, 1)
  t.like(await query('kafka_consumergroup_lag'), [
    { metric: { consumergroup: 'say "hi" \\ {é},=\\u000a' }, value: { 1: '2' } },
  ])
  // One query, since a scrape between two could bring new series.
  t.is(
    await valueOf('sum(scrape_samples_scraped) - count({__name__=~"(kafka|klamm|process)_.+"})'),
    0,
  )
  const { groups } = await api('rules')
  t.false(groups.some((group) => group.rules.some(({ health }) => health === 'err')))

  await cluster.broker(3).kill()
  const alerting = async () => (await api('alerts')).alerts.map(({ labels }) => labels.alertname)
  await until(async () => {
    const names = await alerting()
    return names.includes('KlammBrokerDown') && names.includes('KlammUnderReplicated')
  }, 200)
})
