import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { PACKAGES_FOLDER } from '#scripts/release/platforms.js'
import { checkRoundTrip, install, klammPackagesIn, withOnlyNode } from '../package/project.mjs'
import { startRegistry } from '../package/registry.mjs'

test('under qemu, the arm64 package loads, appends and reads', async (t) => {
  const node = join(process.env.QEMU_LD_PREFIX ?? '/nowhere', 'usr/bin/node')
  if (!existsSync(node)) {
    throw new Error('QEMU_LD_PREFIX must name an arm64 root with Node: see docs/install.md')
  }
  const registry = await startRegistry()
  t.teardown(registry.stop)
  for (const name of readdirSync(PACKAGES_FOLDER))
    await registry.publish(join(PACKAGES_FOLDER, name))
  const project = await install(t, withOnlyNode(t, registry), '--cpu=arm64', 'klamm')
  t.deepEqual(klammPackagesIn(project), ['klamm', 'klamm-linux-arm64-gnu'])
  const command = ['qemu-aarch64', node, 'node_modules/.bin/klamm']
  await checkRoundTrip(t, { cwd: project.cwd, env: process.env }, command)
})
