// The packages of a release, around the addon of this machine. The other platforms' are stand-ins.

import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import test from 'ava'
import { pack } from '#scripts/release/pack.js'
import { MANIFEST, PLATFORMS, ROOT } from '#scripts/release/platforms.js'
import {
  checkRoundTrip,
  checkSize,
  install,
  klammPackagesIn,
  withOnlyNode,
} from '../package/project.mjs'
import { startRegistry } from '../package/registry.mjs'
import { condaTool, npmTool, run } from '../package/tools.mjs'
import { sharedScratchFolder } from '../support/scratch-folder.mjs'

const HOST = PLATFORMS.find(({ addonFile }) => readdirSync(join(ROOT, 'addon')).includes(addonFile))
const MAIN_TARBALL = `klamm-${MANIFEST.version}.tgz`

const folder = sharedScratchFolder()
const packagesFolder = join(folder, 'packages')
let registry

test.before('pack and publish', async () => {
  for (const { addonFile } of PLATFORMS) writeFileSync(join(folder, addonFile), 'a stand-in')
  cpSync(join(ROOT, 'addon', HOST.addonFile), join(folder, HOST.addonFile))
  const tarballs = await pack({ addonsFolder: folder, packagesFolder, isPartial: false })
  registry = await startRegistry()
  for (const tarball of tarballs) await registry.publish(tarball)
  await run('npm', ['pack', '--ignore-scripts', '--pack-destination', folder], { cwd: ROOT })
})

test.after.always(() => registry?.stop())

for (const major of [20, 22, 24]) {
  const onlyThatNode = async (t) => {
    const env = withOnlyNode(t, registry, await condaTool(`nodejs=${major}`, 'node'))
    t.regex((await run('npx', ['--call', 'node --version'], { env })).stdout, RegExp(`^v${major}`))
    return env
  }

  test.serial(
    `on Node ${major}, the registry gives this platform's package, which serves`,
    async (t) => {
      const project = await install(t, await onlyThatNode(t), 'klamm')
      t.deepEqual(klammPackagesIn(project), ['klamm', HOST.packageName])
      t.is(project.stderr, '')
      checkSize(t, project)
      await checkRoundTrip(t, project)
    },
  )

  test.serial(`on Node ${major}, the tarball of a clone serves by itself`, async (t) => {
    const project = await install(t, await onlyThatNode(t), join(folder, MAIN_TARBALL))
    t.deepEqual(klammPackagesIn(project), ['klamm'])
    checkSize(t, project)
    await checkRoundTrip(t, project)
  })
}

test.serial('each platform gets its own package and no other, and no script', async (t) => {
  const env = withOnlyNode(t, registry)
  for (const { name, packageName } of PLATFORMS) {
    const [os, cpu, abi] = name.split('-')
    const host = [`--os=${os}`, `--cpu=${cpu}`, `--libc=${abi === 'musl' ? 'musl' : 'glibc'}`]
    const project = await install(t, env, ...host, 'klamm')
    t.deepEqual(klammPackagesIn(project), ['klamm', packageName])
    t.notRegex(readFileSync(join(project.cwd, 'package-lock.json'), 'utf8'), /hasInstallScript/)
  }
})

test.serial("each platform's package has the licences of the crates in its addon", async (t) => {
  for (const { packageName } of PLATFORMS) {
    const tarball = join(packagesFolder, `${packageName}-${MANIFEST.version}.tgz`)
    const { stdout } = await run('tar', ['-xzOf', tarball, 'package/THIRD-PARTY-NOTICES'])
    t.regex(stdout, /^napi \S+: MIT$/m)
    // Zstandard itself lies in a folder of its crate.
    t.regex(stdout, /For Zstandard software/)
    t.notRegex(stdout, /^(klamm-\w+|napi-derive|syn|cc) \d/m)
    t.is(/^linux-raw-sys /m.test(stdout), packageName.includes('linux'))
  }
})

test.serial('without its optional dependencies, the command says what is missing', async (t) => {
  const { cwd, env } = await install(t, withOnlyNode(t, registry), '--omit=optional', 'klamm')
  const { stderr } = await t.throwsAsync(run('npx', ['klamm', '--port', '0'], { cwd, env }))
  t.regex(stderr, /^klamm: Klamm's addon for \S+ is missing: .*\n$/)
})

test.serial('publint and are-the-types-wrong find nothing in either tarball', async (t) => {
  const publint = await npmTool('publint@0.3', 'publint')
  const attw = await npmTool('@arethetypeswrong/cli@0.18', 'attw')
  for (const tarball of [join(packagesFolder, MAIN_TARBALL), join(folder, MAIN_TARBALL)]) {
    await t.notThrowsAsync(run(publint, ['run', '--strict', tarball]))
    t.regex((await run(attw, ['--no-definitely-typed', tarball])).stdout, /No problems found/)
  }
})

test.serial(
  'a release that lacks an addon is refused, unless it is meant to be partial',
  async (t) => {
    const options = { addonsFolder: join(ROOT, 'addon'), packagesFolder: join(folder, 'partial') }
    const other = PLATFORMS.find((platform) => platform !== HOST)
    await t.throwsAsync(pack({ ...options, isPartial: false }), {
      message: RegExp(`no addon for ${other.name}`),
    })
    const tarballs = await pack({ ...options, isPartial: true })
    t.deepEqual(
      tarballs.map((path) => basename(path)),
      [`${HOST.packageName}-${MANIFEST.version}.tgz`, MAIN_TARBALL],
    )
  },
)

test.serial('the workflow passes actionlint, and has every platform', async (t) => {
  const workflow = join(ROOT, '.github/workflows/release.yml')
  const shellcheck = await condaTool('shellcheck', 'shellcheck')
  const actionlint = await condaTool('actionlint', 'actionlint')
  await t.notThrowsAsync(run(actionlint, ['-shellcheck', shellcheck, workflow]))
  for (const { name } of PLATFORMS) t.true(readFileSync(workflow, 'utf8').includes(name), name)
})
