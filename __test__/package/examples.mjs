// The projects in examples/, as a user would run them: on the packed Klamm, outside this repository.

import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { ROOT } from '../support/node-process.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { run } from './tools.mjs'

export const INSTALL = [
  'install',
  '--ignore-scripts',
  '--prefer-offline',
  '--no-audit',
  '--no-fund',
]

/** A runner that has finished and does not exit is ended after this long, and so fails. */
const EXIT_TIMEOUT_MS = 110_000

/** Gives the tarball's path. */
export async function packInto(folder) {
  const args = ['pack', '--ignore-scripts', '--json', '--pack-destination', folder]
  const { stdout } = await run('npm', args, { cwd: ROOT, maxBuffer: 10 << 20 })
  return join(folder, JSON.parse(stdout)[0].filename)
}

/** Gives all that `npm test` printed. It rejects unless that passes and exits by itself. */
export async function testExample(t, name, tarball, ...runnerArgs) {
  const cwd = scratchFolder(t)
  const filter = (path) => !['node_modules', 'build', 'package-lock.json'].includes(basename(path))
  cpSync(join(ROOT, 'examples', name), cwd, { recursive: true, filter })
  const manifest = JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'))
  manifest.devDependencies.klamm = `file:${tarball}`
  writeFileSync(join(cwd, 'package.json'), JSON.stringify(manifest))
  await run('npm', [...INSTALL, '--include=dev'], { cwd })

  const options = { cwd, env: { ...process.env, NO_COLOR: '1' }, timeout: EXIT_TIMEOUT_MS }
  const { stdout, stderr } = await run('npm', ['test', '--', ...runnerArgs], options)
  return stdout + stderr
}
