import { distance } from 'fastest-levenshtein'
import { quoted } from './printable.js'

const EDITS_MAX = 3

/** A sentence to append to an error, with a space before it, or nothing if no name is near. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  // Any two short names are a few edits apart.
  let editsMax = Math.min(EDITS_MAX, Math.ceil(name.length / 3))
  let nearest: string | undefined
  for (const candidate of candidates) {
    if (candidate === name || Math.abs(candidate.length - name.length) > editsMax) continue
    const edits = distance(name.toLowerCase(), candidate.toLowerCase())
    if (edits <= editsMax) [nearest, editsMax] = [candidate, edits - 1]
  }
  return nearest === undefined ? '' : ` Did you mean ${quoted(nearest)}?`
}
