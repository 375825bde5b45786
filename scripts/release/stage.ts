// Lays out the packages of a release. `napi pre-publish` would do some of this, but it edits the
// repository's own manifest, publishes, and only warns of a missing addon.

import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import { NapiCli } from '@napi-rs/cli'

import { NOTICES_FILE, noticesFor } from './notices.js'
import { type Manifest, MANIFEST, type Platform, ROOT } from './platforms.js'

/** Makes `folder` the main package, with the others inside it, and returns the folders of all. */
export async function stage(
  folder: string,
  platforms: readonly Platform[],
  addonsFolder: string,
): Promise<string[]> {
  const filter = (path: string): boolean => !/(\.node|\/node_modules)$/.test(path)
  // The entries that exclude are left to `npm pack`.
  const included = MANIFEST.files.filter((name) => !name.startsWith('!'))
  for (const name of [...included, 'LICENSE', 'README.md']) {
    cpSync(join(ROOT, name), join(folder, name), { recursive: true, filter })
  }
  writeManifest(folder, mainManifest(platforms))

  await new NapiCli().createNpmDirs({ cwd: folder, npmDir: 'npm' })
  const platformFolders = platforms.map((platform) => {
    const { name, addonFile } = platform
    const platformFolder = join(folder, 'npm', name)
    cpSync(join(addonsFolder, addonFile), join(platformFolder, addonFile))
    for (const file of ['LICENSE', 'NOTICE']) cpSync(join(ROOT, file), join(platformFolder, file))
    writeFileSync(join(platformFolder, NOTICES_FILE), noticesFor(platform))
    const manifest: Manifest = JSON.parse(
      readFileSync(join(platformFolder, 'package.json'), 'utf8'),
    )
    writeManifest(platformFolder, { ...manifest, files: [addonFile, 'NOTICE', NOTICES_FILE] })
    return platformFolder
  })
  return [...platformFolders, folder]
}

function writeManifest(folder: string, manifest: object): void {
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`)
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
