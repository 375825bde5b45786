import { ConnectionError } from './errors.js'

/**
 * Asks the candidates in order, and gives the first answer. The next is asked as soon as one fails
 * or has been silent for `patienceMs`, so `ask` must be safe to repeat.
 */
export function firstAnswer<Candidate, Answer>(
  candidates: readonly Candidate[],
  patienceMs: number,
  ask: (candidate: Candidate) => Promise<Answer>,
): Promise<Answer> {
  const waiting = [...candidates]
  const failures: string[] = []
  let timer: NodeJS.Timeout | undefined
  return new Promise<Answer>((resolve, reject) => {
    const askNext = (): void => {
      clearTimeout(timer)
      if (failures.length === candidates.length) reject(new ConnectionError(failures.join('. ')))
      const candidate = waiting.shift()
      if (candidate === undefined) return
      timer = setTimeout(askNext, patienceMs)
      ask(candidate).then(resolve, (error: unknown) => {
        if (!(error instanceof ConnectionError)) return reject(error)
        failures.push(error.message)
        askNext()
      })
    }
    askNext()
  }).finally(() => {
    waiting.length = 0
    clearTimeout(timer)
  })
}
