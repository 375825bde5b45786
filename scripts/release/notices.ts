// The licences of the crates that an addon links, which must travel with it.

import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

import { ADDON_CRATE, type Platform, ROOT } from './platforms.js'

export const NOTICES_FILE = 'THIRD-PARTY-NOTICES'

const LICENCE_FILE = /^(licen[cs]e|unlicense|copying|copyright|notice)(?!.*\.rs$)/i
const METADATA_BYTES_MAX = 64 * 1024 * 1024
const RULE = '='.repeat(80)

interface Crate {
  readonly id: string
  readonly name: string
  readonly version: string
  readonly license: string | null
  readonly authors: readonly string[]
  readonly repository: string | null
  /** Null for the workspace's own. */
  readonly source: string | null
  readonly manifest_path: string
  readonly targets: readonly { readonly kind: readonly string[] }[]
}

interface Dependency {
  readonly pkg: string
  /** The kind is null unless it is only for tests or for a build script. */
  readonly dep_kinds: readonly { readonly kind: string | null }[]
}

interface Metadata {
  readonly packages: readonly Crate[]
  readonly resolve: {
    readonly nodes: readonly { readonly id: string; readonly deps: readonly Dependency[] }[]
  }
}

/** Each text comes once, under the names of all the crates that have it. Nothing is compiled. */
export function noticesFor({ addonFile, rustTarget }: Platform): string {
  const crates = linkedCrates(rustTarget)
  const ownersByText = new Map<string, Set<string>>()
  for (const crate of crates) {
    for (const text of licenceTextsOf(crate)) {
      ownersByText.set(text, (ownersByText.get(text) ?? new Set()).add(titleOf(crate)))
    }
  }
  const texts = Array.from(ownersByText, ([text, owners]) => {
    return [RULE, ...owners, RULE, '', text].join('\n')
  })
  const introduction =
    `${addonFile} contains Rust's standard library (MIT OR Apache-2.0) and code of these\n` +
    'crates. The licence files that they publish follow the list. A crate that publishes none is\n' +
    'under the standard text of the licence that it names. Where the files offer a choice, as\n' +
    "Zstandard's do between BSD and the GPL, the list says which terms apply."
  return `${[introduction, crates.map(entryOf).join('\n'), ...texts].join('\n\n')}\n`
}

function linkedCrates(rustTarget: string): Crate[] {
  const args = ['metadata', '--locked', '--format-version', '1', '--filter-platform', rustTarget]
  const { packages, resolve }: Metadata = JSON.parse(
    execFileSync('cargo', args, { cwd: ROOT, encoding: 'utf8', maxBuffer: METADATA_BYTES_MAX }),
  )
  // A macro runs in the compiler, and so does all that it needs.
  const macros = packages.filter(({ targets }) => {
    return targets.some(({ kind }) => kind.includes('proc-macro'))
  })
  const linked = new Set(packages.filter(({ name }) => name === ADDON_CRATE).map(({ id }) => id))
  // The loop also visits what it adds.
  for (const id of linked) {
    for (const { pkg, dep_kinds } of resolve.nodes.find((node) => node.id === id)?.deps ?? []) {
      const isMacro = macros.some((macro) => macro.id === pkg)
      if (!isMacro && dep_kinds.some(({ kind }) => kind === null)) linked.add(pkg)
    }
  }
  return packages.filter(({ id, source }) => linked.has(id) && source !== null)
}

/** From every folder, since a crate may bundle another project, as zstd-sys does. */
function licenceTextsOf(crate: Crate): string[] {
  const paths = readdirSync(dirname(crate.manifest_path), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
    .map(({ parentPath, name }) => join(parentPath, name))
  if (paths.length === 0 && crate.license === null) {
    throw new Error(`The crate ${titleOf(crate)} has no licence, so it cannot be shipped.`)
  }
  return paths.toSorted().map((path) => readFileSync(path, 'utf8').trimEnd())
}

function entryOf(crate: Crate): string {
  const { license, authors, repository } = crate
  const heading = `${titleOf(crate)}: ${license ?? 'see its licence file'}`
  return [heading, ...authors, ...(repository === null ? [] : [repository])].join('\n    ')
}

const titleOf = ({ name, version }: Crate): string => `${name} ${version}`
