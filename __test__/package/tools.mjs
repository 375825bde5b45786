// Programs that only the slow checks of the package need. Each is installed on first use.

import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { ROOT } from '../support/node-process.mjs'

export const run = promisify(execFile)

async function installOnce(spec, install) {
  const folder = join(ROOT, '.cache/tools', spec.replaceAll(/[^\w.]/g, '-'))
  const mark = join(folder, 'installed')
  if (!existsSync(mark)) {
    await install(folder)
    writeFileSync(mark, '')
  }
  return folder
}

/** The path of a package's command. */
export async function npmTool(spec, command) {
  const folder = await installOnce(spec, (prefix) => {
    mkdirSync(prefix, { recursive: true })
    return run('npm', ['install', '--prefix', prefix, '--ignore-scripts', '--no-audit', spec])
  })
  return join(folder, 'node_modules/.bin', command)
}

/** The path of a command from conda-forge. */
export async function condaTool(spec, command) {
  const folder = await installOnce(spec, (prefix) => {
    const channel = ['--override-channels', '--channel', 'conda-forge']
    return run('micromamba', ['create', '--yes', '--prefix', prefix, ...channel, spec]).catch(
      (cause) => {
        if (cause.code !== 'ENOENT') throw cause
        throw new Error(`This test needs micromamba on the PATH, to install ${spec}`, { cause })
      },
    )
  })
  return join(folder, 'bin', command)
}
