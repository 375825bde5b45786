import { execFile } from 'node:child_process'
import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { ROOT } from '../../support/node-process.mjs'

export const run = promisify(execFile)

const FOLDER = join(ROOT, '.cache/prometheus')

/**
 * The program on the PATH, or else Debian's package of that name, unpacked so that it needs no root
 * and starts no service. Ask for `prometheus` first: until Debian 13, its package has `promtool` too.
 */
export async function findProgram(name) {
  const isOnPath = await run(name, ['--version']).catch(() => false)
  if (isOnPath) return name
  const path = join(FOLDER, 'usr/bin', name)
  if (existsSync(path)) return path
  mkdirSync(FOLDER, { recursive: true })
  const unpack = 'apt-get download "$0" && dpkg --extract "$0"_*.deb . && rm "$0"_*.deb'
  await run('sh', ['-c', unpack, name], { cwd: FOLDER }).catch((cause) => {
    throw new Error(`Put ${name} on the PATH, or on Debian run apt-get update.`, { cause })
  })
  return path
}
