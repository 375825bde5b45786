// Builds the addons of the platforms named on the command line, one after the other.

import { NapiCli } from '@napi-rs/cli'

import {
  ADDON_CRATE,
  ADDONS_FOLDER,
  fail,
  GLIBC_FLOOR,
  namesOf,
  type Platform,
  PLATFORMS,
  ROOT,
} from './platforms.js'

async function build({ rustTarget }: Platform): Promise<void> {
  const { task } = await new NapiCli().build({
    cwd: ROOT,
    manifestPath: 'Cargo.toml',
    package: ADDON_CRATE,
    // Zig links against the glibc that the suffix names, whichever this machine has.
    target: rustTarget.endsWith('-gnu') ? `${rustTarget}.${GLIBC_FLOOR}` : rustTarget,
    crossCompile: !(process.platform === 'darwin' && rustTarget.endsWith('-darwin')),
    release: true,
    platform: true,
    binaryOnly: true,
    outputDir: ADDONS_FOLDER,
    cargoOptions: ['--locked'],
  })
  await task
}

async function main(names: readonly string[]): Promise<void> {
  const platforms = PLATFORMS.filter(({ name }) => names.includes(name))
  if (names.length === 0 || platforms.length < new Set(names).size) {
    throw new Error(`Name one or more of these platforms: ${namesOf(PLATFORMS)}.`)
  }
  // The first macOS with pwritev. Rust's default for x64 is older.
  process.env['MACOSX_DEPLOYMENT_TARGET'] = '11.0'
  for (const platform of platforms) await build(platform)
}

main(process.argv.slice(2)).catch(fail)
