// Form controls, each with its label.

import { h, type VNode } from 'preact'
import { useId } from 'preact/hooks'

import { Icon } from './icon.js'

interface Control<Value> {
  label: string
  value: Value
  onChange: (value: Value) => void
}

/** Labels by value, in the order shown. */
type Options<Value> = readonly (readonly [Value, string])[]

interface FieldProps extends Control<string> {
  type?: 'text' | 'password' | 'number' | 'datetime-local'
  hint?: string
  placeholder?: string
  required?: boolean
  disabled?: boolean
  autofocus?: boolean
  autocomplete?: string
  min?: number
  max?: number
  /** Makes it a text area. */
  rows?: number
}

export function Field(props: FieldProps): VNode {
  const { label, hint, onChange, type = 'text', rows, min, max, ...rest } = props
  const id = useId()
  const shared = {
    id,
    autocomplete: 'off',
    spellcheck: false,
    'aria-describedby': hint && `${id}-hint`,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
    ...rest,
  }
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {rows === undefined ? (
        // Not in JSX, whose types want one literal `type`.
        h('input', { type, min, max, step: 1, ...shared })
      ) : (
        <textarea rows={rows} {...shared} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  )
}

export function Select<Value extends string>(
  props: Control<Value> & { options: Options<Value>; disabled?: boolean },
): VNode {
  const { label, value, onChange, options, disabled } = props
  const id = useId()
  const choose = (index: number): void => onChange(options[index]?.[0] ?? value)
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select
        id={id}
        value={value}
        disabled={disabled}
        onChange={(event) => choose(event.currentTarget.selectedIndex)}
      >
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </div>
  )
}

export function Segments<Value extends string>(
  props: Control<Value> & { options: Options<Value> },
): VNode {
  const { label, value, onChange, options } = props
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {text}
        </button>
      ))}
    </div>
  )
}

export function Checkbox({ label, value, onChange }: Control<boolean>): VNode {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={value}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {label}
    </label>
  )
}

export function Filter({ label, value, onChange }: Control<string>): VNode {
  return (
    <div class="filter">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellcheck={false}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </div>
  )
}

export interface Pair {
  readonly name: string
  readonly value: string
}

/** A list of names and values that grows and shrinks. `noun` is what one pair is called. */
export function Pairs(props: Control<readonly Pair[]> & { noun: string }): VNode {
  const { label, noun, value: pairs, onChange } = props
  return (
    <fieldset>
      <legend>{label}</legend>
      {pairs.map((pair, index) => (
        <div class="pair" key={index}>
          {(['name', 'value'] as const).map((part) => (
            <input
              key={part}
              aria-label={`The ${part} of ${noun} ${index + 1}`}
              placeholder={part}
              required={part === 'name'}
              spellcheck={false}
              value={pair[part]}
              onInput={({ currentTarget }) => {
                onChange(pairs.with(index, { ...pair, [part]: currentTarget.value }))
              }}
            />
          ))}
          <button
            type="button"
            class="plain"
            aria-label={`Remove ${noun} ${index + 1}`}
            onClick={() => onChange(pairs.toSpliced(index, 1))}
          >
            <Icon name="close" />
          </button>
        </div>
      ))}
      <button
        type="button"
        class="small"
        onClick={() => onChange([...pairs, { name: '', value: '' }])}
      >
        <Icon name="plus" /> Add {noun}
      </button>
    </fieldset>
  )
}

/** For a field that may be left empty. */
export const numberIn = (text: string): number | undefined =>
  text === '' ? undefined : Number(text)
