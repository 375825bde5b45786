// How topics and groups are deleted: check them all, ask once, and tell what went.
import { NotFoundError } from '../client/errors.js'
import { quoted } from '../logging/printable.js'
import { confirm, type ConfirmFlags } from './confirm.js'
import { printResult, type OutputFlags } from './output.js'

export interface DeleteFlags extends OutputFlags, ConfirmFlags {
  readonly ifExists?: boolean
}

export interface Deletable<Found> {
  readonly noun: string
  /** What goes with one, such as "records". */
  readonly contents: string
  /** Undefined if there is none. Throws if it exists but cannot be deleted. */
  find(name: string): Promise<Found | undefined>
  /** Why `find` gave none: a NotFoundError, unless the name is that of something else. */
  missing(name: string): Promise<Error>
  delete(found: Found): Promise<void>
}

export async function deleteAll<Found>(
  kind: Deletable<Found>,
  names: readonly string[],
  flags: DeleteFlags,
): Promise<void> {
  const doomed = new Map<string, Found>()
  for (const name of names) {
    const found = await kind.find(name)
    if (found !== undefined) {
      doomed.set(name, found)
      continue
    }
    const error = await kind.missing(name)
    if (!(flags.ifExists && error instanceof NotFoundError)) throw error
  }
  if (doomed.size === 0) return printResult(flags, { deleted: [] }, ['There is nothing to delete.'])
  const [noun, their] = doomed.size === 1 ? [kind.noun, 'its'] : [`${kind.noun}s`, 'their']
  const listed = Array.from(doomed.keys(), quoted).join(', ')
  await confirm(flags, `Delete the ${noun} ${listed} with all ${their} ${kind.contents}?`)

  const deleted: string[] = []
  try {
    for (const [name, found] of doomed) {
      await kind.delete(found)
      deleted.push(name)
    }
  } finally {
    const lines = deleted.map((name) => `Deleted the ${kind.noun} ${quoted(name)}.`)
    if (deleted.length > 0) printResult(flags, { deleted }, lines)
  }
}
