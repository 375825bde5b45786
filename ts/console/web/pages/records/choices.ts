// Which records to show, as the form holds it and as the URL does, so that a view can be shared.

import type { RecordsQuery, RecordsStart } from '../../../contract.js'
import { numberIn } from '../../components/inputs.js'

export const STARTS = [
  ['', 'Newest'],
  ['oldest', 'Oldest'],
  ['offset', 'Offset'],
  ['time', 'Time'],
] as const

export const SCOPES = [
  ['', 'Anywhere'],
  ['key', 'Keys'],
  ['value', 'Values'],
  ['headers', 'Headers'],
] as const

/** An empty string is the default, and stays out of the URL. */
export type Choices = {
  readonly from: (typeof STARTS)[number][0]
  readonly offset: string
  /** Milliseconds since 1970, which mean the same in every time zone. */
  readonly time: string
  readonly partition: string
  readonly search: string
  readonly in: (typeof SCOPES)[number][0]
  readonly hex: Flag
  readonly committed: Flag
  readonly tail: Flag
}

type Flag = '' | '1'

export const flag = (isSet: boolean): Flag => (isSet ? '1' : '')

export function choicesIn(parameters: URLSearchParams): Choices {
  const text = (name: string): string => parameters.get(name) ?? ''
  const digits = (name: string): string => (/^\d+$/.test(text(name)) ? text(name) : '')
  return {
    from: STARTS.find(([start]) => start === text('from'))?.[0] ?? '',
    offset: digits('offset'),
    time: digits('time'),
    partition: digits('partition'),
    search: text('search'),
    in: SCOPES.find(([scope]) => scope === text('in'))?.[0] ?? '',
    hex: flag(parameters.has('hex')),
    committed: flag(parameters.has('committed')),
    tail: flag(parameters.has('tail')),
  }
}

export function queryOf(topic: string, choices: Choices): RecordsQuery {
  const search = { text: choices.search, isHex: choices.hex !== '', in: choices.in || undefined }
  return {
    topic,
    partition: numberIn(choices.partition),
    start: startOf(choices),
    search: search.text === '' ? undefined : search,
    isCommittedOnly: choices.committed !== '',
  }
}

function startOf({ tail, from, offset, time }: Choices): RecordsStart {
  if (tail) return { at: 'tail' }
  if (from === 'offset') return { at: 'offset', offset: Number(offset) }
  if (from === 'time') return { at: 'time', timeMs: Number(time) }
  return { at: from || 'newest' }
}
