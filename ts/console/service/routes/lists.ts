import type { Page, PageQuery } from '../../contract.js'
import { ROWS_DEFAULT } from '../requests.js'

export function pageOf<Row>(
  all: readonly Row[],
  { filter = '', offset = 0, limit = ROWS_DEFAULT }: PageQuery,
  textOf: (row: Row) => string,
): Page<Row> {
  const wanted = filter.toLowerCase()
  const matching = wanted ? all.filter((row) => textOf(row).toLowerCase().includes(wanted)) : all
  return { rows: matching.slice(offset, offset + limit), total: matching.length }
}

/** Of those that are known, or null if none is. */
export function sumOf(numbers: readonly (number | null)[]): number | null {
  return numbers.reduce((sum, one) => (one === null ? sum : (sum ?? 0) + one), null)
}
