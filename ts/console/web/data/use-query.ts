// Answers that keep themselves fresh.

import { useEffect, useState } from 'preact/hooks'

import type { RequestOf, ResponseOf, RouteName } from '../../contract.js'
import { call, Problem } from './call.js'
import { rest, runUntilCleanUp } from './rest.js'
import { Store, useStore } from './store.js'

const REFRESH_MS = 3000
export const RETRY_MS = 2000

/** The last answer stays while the next is awaited, and through a problem that may pass. */
export interface Query<Data> {
  readonly data?: Data | undefined
  readonly problem?: Problem | undefined
}

/** Counts the times that the user has changed something, or asked for a refresh. */
export const writes = new Store(0)

/** Makes every query ask again, as after a write. */
export function refreshQueries(): void {
  writes.set(writes.value + 1)
}

/** Asks every `refreshMs`, and at once when `changes` counts up. */
export function useQuery<Name extends RouteName>(
  name: Name,
  request: RequestOf<Name>,
  refreshMs = REFRESH_MS,
  changes = writes,
): Query<ResponseOf<Name>> {
  const [query, setQuery] = useState<Query<ResponseOf<Name>>>({})
  const changeCount = useStore(changes)
  useEffect(() => {
    return runUntilCleanUp(async (signal) => {
      while (!signal.aborted) {
        try {
          const startMs = performance.now()
          setQuery({ data: await call(name, request, signal) })
          // A broker that is slow to answer is asked less often.
          await rest(Math.max(refreshMs, 4 * (performance.now() - startMs)), signal)
        } catch (error) {
          if (signal.aborted) return
          const problem = Problem.from(error)
          setQuery(({ data }) => (problem.isPassing ? { data, problem } : { problem }))
          await rest(problem.isPassing ? RETRY_MS : Math.max(refreshMs, REFRESH_MS), signal)
        }
      }
    })
  }, [name, JSON.stringify(request), refreshMs, changeCount])
  return query
}
