import type { VNode } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'

import { Icon } from '../../components/icon.js'
import { Checkbox, Field, Select } from '../../components/inputs.js'
import { toLocalInput } from '../../text/format.js'
import { type Choices, flag, SCOPES, STARTS } from './choices.js'

/** With more, a partition's number is typed. */
const LISTED_PARTITIONS_MAX = 100
const DEFAULT_AGE_MS = 3_600_000

interface ChoicesFormProps {
  choices: Choices
  partitionCount: number
  onApply: (choices: Choices) => void
}

/** What is picked applies at once, and what is typed on Enter. */
export function ChoicesForm({ choices, partitionCount, onApply }: ChoicesFormProps): VNode {
  const [draft, setDraft] = useState(choices)
  const [localTime, setLocalTime] = useState('')
  useLayoutEffect(() => {
    setDraft(choices)
    setLocalTime(toLocalInput(choices.time ? Number(choices.time) : Date.now() - DEFAULT_AGE_MS))
  }, [choices])
  const type = (change: Partial<Choices>): void => setDraft({ ...draft, ...change })
  const apply = (change: Partial<Choices>): void => {
    const next = { ...draft, ...change }
    onApply({
      ...next,
      offset: next.from === 'offset' ? next.offset : '',
      time: next.from === 'time' ? String(Math.max(0, Date.parse(localTime) || 0)) : '',
    })
  }
  const isTail = choices.tail !== ''
  const partitions = Array.from(
    { length: Math.min(partitionCount, LISTED_PARTITIONS_MAX) },
    (_, partition) => [String(partition), String(partition)] as const,
  )
  return (
    <form
      class="toolbar choices"
      role="search"
      onSubmit={(event) => {
        event.preventDefault()
        apply({})
      }}
    >
      <Select
        label="Start from"
        options={STARTS}
        disabled={isTail}
        value={draft.from}
        onChange={(from) => apply({ from })}
      />
      {!isTail && draft.from === 'offset' && (
        <Field
          label="Offset"
          type="number"
          min={0}
          placeholder="0"
          value={draft.offset}
          onChange={(offset) => type({ offset })}
        />
      )}
      {!isTail && draft.from === 'time' && (
        <Field
          label="Time"
          type="datetime-local"
          required
          value={localTime}
          onChange={setLocalTime}
        />
      )}
      {partitionCount > LISTED_PARTITIONS_MAX ? (
        <Field
          label="Partition"
          type="number"
          min={0}
          max={partitionCount - 1}
          placeholder="All"
          value={draft.partition}
          onChange={(partition) => type({ partition })}
        />
      ) : (
        <Select
          label="Partition"
          options={[['', 'All'], ...partitions]}
          value={draft.partition}
          onChange={(partition) => apply({ partition })}
        />
      )}
      <div class="search">
        <Field
          label="Search"
          placeholder={draft.hex ? 'Bytes, such as 00 ff' : 'Text in keys, values or headers'}
          value={draft.search}
          onChange={(search) => type({ search })}
        />
      </div>
      <Select
        label="Look in"
        options={SCOPES}
        value={draft.in}
        onChange={(scope) => apply({ in: scope })}
      />
      <button>
        <Icon name="refresh" /> Load
      </button>
      <button type="button" aria-pressed={isTail} onClick={() => apply({ tail: flag(!isTail) })}>
        <Icon name="overview" /> Live tail
      </button>
      <div class="row options">
        <Checkbox
          label="Search for hex bytes"
          value={draft.hex !== ''}
          onChange={(isSet) => apply({ hex: flag(isSet) })}
        />
        <Checkbox
          label="Committed records only"
          value={draft.committed !== ''}
          onChange={(isSet) => apply({ committed: flag(isSet) })}
        />
      </div>
    </form>
  )
}
