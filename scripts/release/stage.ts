// Lays out the packages of a release. `napi pre-publish` would do some of this, but it edits the
// repository's own manifest, publishes, and only warns of a missing addon.

import { cpSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import { NapiCli } from '@napi-rs/cli'

import { MANIFEST, type Platform, ROOT } from './platforms.js'

/** Makes `folder` the main package, with the others inside it, and returns the folders of all. */
export async function stage(
  folder: string,
  platforms: readonly Platform[],
  addonsFolder: string,
): Promise<string[]> {
  const filter = (path: string): boolean => !path.endsWith('.node')
  // The entries that exclude are left to `npm pack`.
  const included = MANIFEST.files.filter((name) => !name.startsWith('!'))
  for (const name of [...included, 'LICENSE', 'README.md']) {
    cpSync(join(ROOT, name), join(folder, name), { recursive: true, filter })
  }
  writeFileSync(
    join(folder, 'package.json'),
    `${JSON.stringify(mainManifest(platforms), null, 2)}\n`,
  )

  await new NapiCli().createNpmDirs({ cwd: folder, npmDir: 'npm' })
  const platformFolders = platforms.map(({ name, addonFile }) => {
    const platformFolder = join(folder, 'npm', name)
    cpSync(join(addonsFolder, addonFile), join(platformFolder, addonFile))
    cpSync(join(ROOT, 'LICENSE'), join(platformFolder, 'LICENSE'))
    return platformFolder
  })
  return [...platformFolders, folder]
}

/**
 * The optional dependencies are not committed, because `npm ci` fails while one is unpublished.
 * The scripts go, because npm warns of `prepare` even where it does not run it.
 */
function mainManifest(platforms: readonly Platform[]): object {
  const { scripts: _scripts, devDependencies: _devDependencies, ...kept } = MANIFEST
  return {
    ...kept,
    imports: { '#addon': MANIFEST.imports['#addon'] },
    optionalDependencies: Object.fromEntries(
      platforms.map(({ packageName }) => [packageName, MANIFEST.version]),
    ),
  }
}
