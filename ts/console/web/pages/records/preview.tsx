import type { ComponentChildren, VNode } from 'preact'
import { useMemo } from 'preact/hooks'

import type { Bytes } from '../../../contract.js'
import { Badge } from '../../components/feedback.js'
import { fromBase64, toHex } from '../../text/bytes.js'
import { jsonTokens, type Token } from '../../text/json.js'
import { visibleBlock, visibleLine } from '../../text/visible.js'
import { type Format, read } from './reading.js'

/** More than a line of a wide screen holds. */
export const PREVIEW_BYTES = 192

/** The start of a key or a value, on one line. */
export function Preview({ bytes, format }: { bytes: Bytes | null; format: Format }): VNode {
  // The same element again, so that a tail draws only its new rows.
  return useMemo(() => previewOf(bytes, format), [bytes, format])
}

function previewOf(given: Bytes | null, format: Format): VNode {
  if (given === null) return <i class="muted">null</i>
  if (given.sizeBytes === 0) return <i class="muted">empty</i>
  const bytes = fromBase64(given.base64)
  const isCut = bytes.length < given.sizeBytes
  const reading = read(bytes, isCut, format)
  const more = (isCut || bytes.length > PREVIEW_BYTES) && '…'
  if (reading.as === 'hex') {
    return (
      <code>
        {format !== 'hex' && <Badge>hex</Badge>}
        {toHex(bytes.subarray(0, PREVIEW_BYTES))}
        {more}
      </code>
    )
  }
  const start = reading.text.slice(0, PREVIEW_BYTES)
  return (
    <code>
      <bdi>{reading.as === 'json' ? coloured(jsonTokens(start, false)) : visibleLine(start)}</bdi>
      {(isCut || start !== reading.text) && '…'}
    </code>
  )
}

export function coloured(tokens: readonly Token[]): ComponentChildren {
  return tokens.map(({ kind, text }) => {
    return kind === 'plain' ? text : <span class={`json-${kind}`}>{visibleBlock(text)}</span>
  })
}
