// Packs the main package and one for each platform. It publishes nothing.

import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'

import { ADDONS_FOLDER, fail, namesOf, PACKAGES_FOLDER, PLATFORMS } from './platforms.js'
import { stage } from './stage.js'

export interface PackOptions {
  readonly addonsFolder: string
  /** It is emptied first. */
  readonly packagesFolder: string
  /** Leave out the platforms that have no addon, instead of failing. */
  readonly isPartial: boolean
}

/** Returns the paths of the tarballs. */
export async function pack(options: PackOptions): Promise<string[]> {
  const { addonsFolder, packagesFolder, isPartial } = options
  const built = PLATFORMS.filter(({ addonFile }) => existsSync(join(addonsFolder, addonFile)))
  const missing = PLATFORMS.filter((platform) => !built.includes(platform))
  if (built.length === 0 || (missing.length > 0 && !isPartial)) {
    throw new Error(
      `${addonsFolder} has no addon for ${namesOf(missing)}. ` +
        'Build them with "npm run release:build", or pass --partial to pack those that it has.',
    )
  }
  const staging = mkdtempSync(join(tmpdir(), 'klamm-release-'))
  try {
    const folders = await stage(staging, built, addonsFolder)
    rmSync(packagesFolder, { recursive: true, force: true })
    mkdirSync(packagesFolder, { recursive: true })
    const args = ['pack', '--json', '--pack-destination', packagesFolder, ...folders]
    const report = execFileSync('npm', args, { cwd: staging, encoding: 'utf8' })
    const packed: { filename: string }[] = JSON.parse(report)
    return packed.map(({ filename }) => join(packagesFolder, filename))
  } finally {
    rmSync(staging, { recursive: true, force: true })
  }
}

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { partial: { type: 'boolean' } } })
  const folders = { addonsFolder: ADDONS_FOLDER, packagesFolder: PACKAGES_FOLDER }
  console.log((await pack({ ...folders, isPartial: values.partial === true })).join('\n'))
}

if (require.main === module) main().catch(fail)
