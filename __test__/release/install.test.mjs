// Installs the tarballs in release/packages on this machine. It needs no build of the clone, so the
// workflow runs it on every platform.

import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import {
  checkRoundTrip,
  checkSize,
  install,
  klammPackagesIn,
  withOnlyNode,
} from '../package/project.mjs'
import { startRegistry } from '../package/registry.mjs'
import { ROOT } from '../support/node-process.mjs'

const PACKAGES = join(ROOT, 'release/packages')

test('the release installs from a registry with no compiler, and serves', async (t) => {
  const registry = await startRegistry()
  t.teardown(registry.stop)
  for (const tarball of readdirSync(PACKAGES)) await registry.publish(join(PACKAGES, tarball))
  const project = await install(t, withOnlyNode(t, registry), 'klamm')
  t.regex(klammPackagesIn(project).join(), RegExp(`^klamm,klamm-${process.platform}-[^,]+$`))
  checkSize(t, project)
  await checkRoundTrip(t, project)
})
