// Decides whether bytes are shown as text, JSON or hex.

import { isText, toText } from '../../text/bytes.js'
import { isJson, startsLikeJson } from '../../text/json.js'

export const FORMATS = [
  ['auto', 'Auto'],
  ['text', 'Text'],
  ['json', 'JSON'],
  ['hex', 'Hex'],
] as const

export type Format = (typeof FORMATS)[number][0]

export type Reading =
  | { readonly as: 'hex' }
  | { readonly as: 'text' | 'json'; readonly text: string }

/** What is not JSON is shown as it would be under `auto`, even if JSON is asked for. */
export function read(bytes: Uint8Array, isCut: boolean, format: Format): Reading {
  if (format === 'hex' || (format !== 'text' && !isText(bytes, isCut))) return { as: 'hex' }
  const text = toText(bytes, isCut)
  const mayBeJson = format === 'json' || (format === 'auto' && /^\s*[[{]/.test(text))
  return { as: mayBeJson && (isCut ? startsLikeJson(text) : isJson(text)) ? 'json' : 'text', text }
}
