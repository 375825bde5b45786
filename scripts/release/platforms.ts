import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'

import { parseTriple } from '@napi-rs/cli'

export const ROOT = resolve(__dirname, '../../..')
export const ADDONS_FOLDER = join(ROOT, 'release/addons')
export const PACKAGES_FOLDER = join(ROOT, 'release/packages')
export const ADDON_CRATE = 'klamm-binding'

/** The oldest glibc that the Linux addons load on, and the oldest that Rust itself supports. */
export const GLIBC_FLOOR = '2.17'

export interface Manifest {
  readonly name: string
  readonly version: string
  readonly files: readonly string[]
  readonly imports: Readonly<Record<string, unknown>>
  readonly napi: { readonly binaryName: string; readonly targets: readonly string[] }
  readonly [field: string]: unknown
}

export const MANIFEST: Manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))

export interface Platform {
  /** As napi-rs spells it, such as `linux-x64-gnu`. */
  readonly name: string
  readonly rustTarget: string
  readonly packageName: string
  readonly addonFile: string
}

export const PLATFORMS: readonly Platform[] = MANIFEST.napi.targets.map((rustTarget) => {
  const name = parseTriple(rustTarget).platformArchABI
  const addonFile = `${MANIFEST.napi.binaryName}.${name}.node`
  return { name, rustTarget, packageName: `${MANIFEST.name}-${name}`, addonFile }
})

export const namesOf = (platforms: readonly Platform[]): string =>
  platforms.map(({ name }) => name).join(', ')

/** Ends a release script with one line. */
export function fail(error: unknown): void {
  console.error(error instanceof Error ? error.message : error)
  process.exitCode = 1
}
