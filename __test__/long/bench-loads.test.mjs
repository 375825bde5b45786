import test from 'ava'

import { run, runBriefly } from '../bench/rig.mjs'

test.serial('the loads of latency, syncs and memory give figures', async (t) => {
  await runBriefly(t, '--only klamm --loads serial,paced,delivery,fsync,memory,idle')
})

test.serial('the TLS loads give figures, with ACLs checked', async (t) => {
  await runBriefly(t, '--only klamm --acls --loads bulk-tls,fetch-tls')
})

test.serial('the growth loads of one node run at a small scale', async (t) => {
  const loads = 'partitions-1k,connections-500,log-1g,cold-reader,rebalance,steady'
  await runBriefly(t, `--only klamm --scale 0.002 --loads ${loads}`)
})

test.serial("an embedded cluster's start and reset give figures", async (t) => {
  await runBriefly(t, '--only klamm --loads embed-x3')
})

test.serial('every micro-benchmark runs', async (t) => {
  const { stdout } = await run(process.execPath, ['build/bench/micro/main.js', '--seconds', '0.01'])
  t.regex(stdout, /^\| codec: .* \| +[\d,.]+ \|/m)
  t.regex(stdout, /^\| boundary: .* \| +[\d,.]+ \|/m)
})
