// An answer, or else that it is on its way, or why there is none.

import type { ComponentChildren, VNode } from 'preact'

import type { Problem, ProblemCode } from '../data/call.js'
import type { Query } from '../data/use-query.js'
import { visibleLine } from '../text/visible.js'
import { Loading, Notice, Placeholder } from './feedback.js'

const TITLES: Partial<Record<ProblemCode, string>> = {
  denied: 'Not allowed',
  forbidden: 'Not allowed',
  'not-found': 'Not found',
  unreachable: 'No connection',
  unavailable: 'Not available now',
  busy: 'Not available now',
}

interface LoadedProps<Data> {
  query: Query<Data>
  children: (data: Data) => ComponentChildren
}

export function Loaded<Data>({ query: { data, problem }, children }: LoadedProps<Data>): VNode {
  if (data === undefined) return problem ? <Failed problem={problem} /> : <Loading />
  return (
    <>
      <Stale problem={problem} />
      {children(data)}
    </>
  )
}

export function Failed({ problem }: { problem: Problem }): VNode {
  return (
    <div role="alert">
      <Placeholder icon="warning" title={TITLES[problem.code] ?? 'That did not work'}>
        {visibleLine(problem.message)} {problem.isPassing && 'This page keeps trying.'}
      </Placeholder>
    </div>
  )
}

/** The frame tells of a broker that has gone away, once for the whole page. */
export function Stale({ problem }: { problem: Problem | undefined }): VNode | null {
  if (problem === undefined || problem.code === 'unreachable') return null
  return <Notice tone="warn">This may be out of date. {visibleLine(problem.message)}</Notice>
}

export function Refusal({ problem }: { problem: Problem | undefined }): VNode | null {
  return problem ? <Notice tone="bad">{visibleLine(problem.message)}</Notice> : null
}
