// The filter and the page of a list that the server cuts up.

import { useEffect, useState } from 'preact/hooks'

import type { PageQuery } from '../../contract.js'

export const PAGE_ROWS = 50
const TYPING_PAUSE_MS = 200

export interface List {
  /** As typed. The one in `query` follows when the typing pauses. */
  readonly filter: string
  readonly setFilter: (filter: string) => void
  readonly page: number
  readonly setPage: (page: number) => void
  readonly query: PageQuery
}

export function useList(): List {
  const [filter, setFilter] = useState('')
  const [shown, setShown] = useState({ filter: '', page: 0 })
  useEffect(() => {
    const timer = setTimeout(() => {
      setShown((last) => (last.filter === filter ? last : { filter, page: 0 }))
    }, TYPING_PAUSE_MS)
    return () => clearTimeout(timer)
  }, [filter])
  return {
    filter,
    setFilter,
    page: shown.page,
    setPage: (page) => setShown((last) => ({ ...last, page })),
    query: { filter: shown.filter || undefined, offset: shown.page * PAGE_ROWS, limit: PAGE_ROWS },
  }
}
