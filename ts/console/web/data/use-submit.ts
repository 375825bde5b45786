import { useState } from 'preact/hooks'

import { Problem } from './call.js'

export interface Submission {
  readonly isBusy: boolean
  readonly problem: Problem | undefined
  readonly onSubmit: (event: Event) => void
}

/** Runs a form's action, one at a time, and keeps what it failed with. */
export function useSubmit(action: () => Promise<void>): Submission {
  const [isBusy, setBusy] = useState(false)
  const [problem, setProblem] = useState<Problem>()
  const onSubmit = (event: Event): void => {
    event.preventDefault()
    if (isBusy) return
    setBusy(true)
    setProblem(undefined)
    action()
      .catch((error: unknown) => setProblem(Problem.from(error)))
      .finally(() => setBusy(false))
  }
  return { isBusy, problem, onSubmit }
}
