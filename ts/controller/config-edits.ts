import type { Settings } from '../config/broker-values.js'
import { ConfigOperation, type Setting } from '../config/setting.js'
import { quoted } from '../logging/printable.js'
import { ApiError, ErrorCode, invalidRequest } from '../protocol/errors.js'
import type { AlterableConfig } from '../protocol/generated/incremental-alter-configs.js'
import { repeatedIn } from './decision.js'

/** Checks the form of one resource's edits, whatever they name. */
export function checkEdits(edits: readonly AlterableConfig[]): void {
  const [repeated] = repeatedIn(edits.map(({ name }) => name))
  if (repeated !== undefined)
    throw invalidRequest(`The request has ${quoted(repeated)} more than once.`)
  for (const { name, configOperation, value } of edits) {
    if (!Object.values<number>(ConfigOperation).includes(configOperation)) {
      throw invalidRequest(
        `There is no operation ${configOperation}, as given for ${quoted(name)}.`,
      )
    }
    if (value === null && configOperation !== ConfigOperation.DELETE) {
      throw invalidRequest(`The value for ${quoted(name)} is null.`)
    }
  }
}

/** Gives the settings after edits that have passed `checkEdits`. Their values are yet unchecked. */
export function applyEdits(
  before: Settings,
  edits: readonly AlterableConfig[],
  table: ReadonlyMap<string, Setting>,
): Map<string, string> {
  const after = new Map(Object.entries(before))
  for (const { name, configOperation, value } of edits) {
    if (value === null || configOperation === ConfigOperation.DELETE) {
      after.delete(name)
    } else if (configOperation === ConfigOperation.SET) {
      after.set(name, value)
    } else {
      const setting = table.get(name)
      if (setting?.type.kind !== 'list') {
        throw new ApiError(
          ErrorCode.INVALID_CONFIG,
          `${quoted(name)} is not a list setting, so nothing can be appended or subtracted.`,
        )
      }
      // As in Kafka, a list that is unset starts from its built-in default, not from the broker's.
      const items = new Set(itemsOf(after.get(name) ?? setting.default))
      for (const item of itemsOf(value)) {
        if (configOperation === ConfigOperation.APPEND) items.add(item)
        else items.delete(item)
      }
      after.set(name, [...items].join(','))
    }
  }
  return after
}

function itemsOf(list: string): string[] {
  return list
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '')
}
