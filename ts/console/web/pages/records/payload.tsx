// A whole key or value. A long one comes in pages, since laying out a megabyte takes seconds.

import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useMemo, useState } from 'preact/hooks'

import type { Bytes } from '../../../contract.js'
import { Badge } from '../../components/feedback.js'
import { Icon } from '../../components/icon.js'
import { Segments } from '../../components/inputs.js'
import { Pager } from '../../components/table.js'
import { fromBase64, hexDump, toHex } from '../../text/bytes.js'
import { formatBytes } from '../../text/format.js'
import { jsonTokens } from '../../text/json.js'
import { visibleBlock } from '../../text/visible.js'
import { coloured } from './preview.js'
import { type Format, FORMATS, read, type Reading } from './reading.js'

const PAGE_CHARACTERS = 32_000
const PAGE_BYTES = 8192
const COPIED_MS = 2000

interface Pages {
  readonly total: number
  readonly size: number
  readonly unit: string
  readonly at: (start: number) => ComponentChildren
}

function pagesOf(bytes: Uint8Array, reading: Reading): Pages {
  if (reading.as === 'hex') {
    const at = (start: number): string => hexDump(bytes, start, start + PAGE_BYTES)
    return { total: bytes.length, size: PAGE_BYTES, unit: 'bytes', at }
  }
  const tokens = reading.as === 'json' ? jsonTokens(reading.text, true) : null
  const text = tokens?.map((token) => token.text).join('') ?? reading.text
  // No page begins with the second half of a surrogate pair.
  const edge = (index: number): number =>
    /[\udc00-\udfff]/.test(text.charAt(index)) ? index + 1 : index
  const at = (start: number): ComponentChildren => {
    if (tokens && text.length <= PAGE_CHARACTERS) return coloured(tokens)
    return visibleBlock(text.slice(edge(start), edge(start + PAGE_CHARACTERS)))
  }
  return { total: text.length, size: PAGE_CHARACTERS, unit: 'characters', at }
}

interface PayloadProps {
  label: string
  bytes: Bytes | null
  format: Format
  fileName: string
}

export function Payload(props: PayloadProps): VNode {
  const { label, bytes } = props
  if (bytes !== null && bytes.sizeBytes > 0) return <Viewer {...props} bytes={bytes} />
  return (
    <section class="payload" aria-label={label}>
      <header>
        <h3>{label}</h3>
        <i class="muted">{bytes === null ? 'null' : 'empty'}</i>
      </header>
    </section>
  )
}

function Viewer(props: PayloadProps & { bytes: Bytes }): VNode {
  const { label, fileName } = props
  const [{ format, page }, setView] = useState({ format: props.format, page: 0 })
  const bytes = useMemo(() => fromBase64(props.bytes.base64), [props.bytes])
  const reading = useMemo(() => read(bytes, false, format), [bytes, format])
  const pages = useMemo(() => pagesOf(bytes, reading), [reading])
  const content = useMemo(() => pages.at(page * pages.size), [pages, page])
  return (
    <section class="payload" aria-label={label}>
      <header>
        <div class="row">
          <h3>{label}</h3>
          <span class="muted">{formatBytes(bytes.length)}</span>
          {format === 'json' && reading.as !== 'json' && <Badge tone="warn">Not JSON</Badge>}
        </div>
        <div class="row">
          <Segments
            label={`Show ${label} as`}
            options={FORMATS}
            value={format}
            onChange={(chosen) => setView({ format: chosen, page: 0 })}
          />
          {/* Browsers have no clipboard for plain HTTP beyond loopback. */}
          {isSecureContext && (
            <Copy label={label} text={() => (reading.as === 'hex' ? toHex(bytes) : reading.text)} />
          )}
          <button
            class="plain"
            aria-label={`Download ${label}`}
            title="Download"
            onClick={() => download(bytes, fileName)}
          >
            <Icon name="download" />
          </button>
        </div>
      </header>
      <pre key={page} class={reading.as} tabIndex={0}>
        {content}
      </pre>
      <Pager {...pages} page={page} onChange={(next) => setView({ format, page: next })} />
    </section>
  )
}

function Copy({ label, text }: { label: string; text: () => string }): VNode {
  const [icon, setIcon] = useState<'copy' | 'check' | 'warning'>('copy')
  useEffect(() => {
    const timer = setTimeout(() => setIcon('copy'), COPIED_MS)
    return () => clearTimeout(timer)
  }, [icon])
  const copy = (): void => {
    navigator.clipboard.writeText(text()).then(
      () => setIcon('check'),
      () => setIcon('warning'),
    )
  }
  return (
    <button class="plain" aria-label={`Copy ${label}`} title="Copy" onClick={copy}>
      <Icon name={icon} />
    </button>
  )
}

function download(bytes: Uint8Array<ArrayBuffer>, fileName: string): void {
  const link = document.createElement('a')
  link.href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }))
  link.download = fileName
  link.click()
  URL.revokeObjectURL(link.href)
}
