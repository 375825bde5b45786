import type { VNode } from 'preact'
import { useState } from 'preact/hooks'

import type { Base64, TopicRow } from '../../../contract.js'
import { FormDialog } from '../../components/dialog.js'
import { Field, numberIn, type Pair, Pairs, Segments } from '../../components/inputs.js'
import { call, Problem } from '../../data/call.js'
import { fromHex, toBase64 } from '../../text/bytes.js'
import { isJson } from '../../text/json.js'

const ENCODINGS = [
  ['text', 'Text'],
  ['json', 'JSON'],
  ['hex', 'Hex'],
  ['null', 'Null'],
] as const

interface Draft {
  readonly text: string
  readonly encoding: (typeof ENCODINGS)[number][0]
}

const utf8 = (text: string): Base64 => toBase64(new TextEncoder().encode(text))

function encode(part: string, { text, encoding }: Draft): Base64 | null {
  if (encoding === 'null') return null
  if (encoding === 'json' && !isJson(text)) throw new Problem('invalid', `The ${part} is not JSON.`)
  if (encoding !== 'hex') return utf8(text)
  const bytes = fromHex(text)
  if (bytes === null) throw new Problem('invalid', `The ${part} is not pairs of hex digits.`)
  return toBase64(bytes)
}

export function Produce({ topic, onClose }: { topic: TopicRow; onClose: () => void }): VNode {
  const [key, setKey] = useState<Draft>({ text: '', encoding: 'null' })
  const [value, setValue] = useState<Draft>({ text: '', encoding: 'text' })
  const [headers, setHeaders] = useState<readonly Pair[]>([])
  const [partition, setPartition] = useState('')
  const produce = async (): Promise<string> => {
    const place = await call('produce', {
      topic: topic.name,
      partition: numberIn(partition),
      key: encode('key', key),
      value: encode('value', value),
      headers: headers.map((header) => ({ key: header.name, value: utf8(header.value) })),
    })
    return `Produced to partition ${place.partition} at offset ${place.offset}.`
  }
  return (
    <FormDialog title="Produce a record" verb="Produce" action={produce} onClose={onClose}>
      <DraftField label="Key" rows={1} draft={key} onChange={setKey} />
      <DraftField label="Value" rows={7} autofocus draft={value} onChange={setValue} />
      <Field
        label="Partition"
        type="number"
        min={0}
        max={topic.partitionCount - 1}
        placeholder="By the key"
        value={partition}
        onChange={setPartition}
      />
      <Pairs label="Headers" noun="header" value={headers} onChange={setHeaders} />
    </FormDialog>
  )
}

interface DraftFieldProps {
  label: string
  rows: number
  autofocus?: boolean
  draft: Draft
  onChange: (draft: Draft) => void
}

function DraftField({ draft, onChange, ...field }: DraftFieldProps): VNode {
  const isNull = draft.encoding === 'null'
  return (
    <div class="draft">
      <Field
        {...field}
        placeholder={isNull ? 'null' : ''}
        value={isNull ? '' : draft.text}
        onChange={(text) => onChange({ text, encoding: isNull ? 'text' : draft.encoding })}
      />
      <Segments
        label={`${field.label} encoding`}
        options={ENCODINGS}
        value={draft.encoding}
        onChange={(encoding) => onChange({ ...draft, encoding })}
      />
    </div>
  )
}
