// Method calls between threads. Arguments and results are plain data.
import { StartError } from '../config/start-error.js'
import { toError } from '../logging/error-message.js'

export type Methods<Api> = Record<keyof Api, (...args: never[]) => unknown>

export interface Call {
  readonly kind: 'call'
  readonly id: number
  readonly name: string
  readonly args: readonly unknown[]
}

/** Cloning keeps an error's message and stack, but neither its class nor its fields. */
export interface SentError {
  readonly error: Error
  readonly name?: string
  readonly code?: unknown
}

export interface Answer {
  readonly kind: 'answer'
  readonly id: number
  readonly value?: unknown
  readonly failure?: SentError
}

export function sendable(thrown: unknown): SentError {
  const error = toError(thrown)
  return { error, name: error.name, code: 'code' in error ? error.code : undefined }
}

/** A clone is of Node's own realm, and so under Jest no instance of the test's Error. */
export function revive({ error, name }: SentError): Error {
  if (name === 'StartError') return new StartError(error.message)
  const Kind = [TypeError, RangeError].find((kind) => kind.name === name) ?? Error
  const revived = new Kind(error.message, 'cause' in error ? { cause: error.cause } : {})
  revived.stack = error.stack
  return revived
}

/** The method starts before this returns, so calls start in the order of their arrival. */
export async function answer(api: object, { id, name, args }: Call): Promise<Answer> {
  try {
    return { kind: 'answer', id, value: await Reflect.apply(Reflect.get(api, name), api, args) }
  } catch (thrown) {
    return { kind: 'answer', id, failure: sendable(thrown) }
  }
}

interface Waiter {
  resolve(value: unknown): void
  reject(error: Error): void
}

/** The calling end. Its owner passes on the answers, and says when no more will come. */
export class Caller<Api extends Methods<Api>> {
  readonly #waiters = new Map<number, Waiter>()
  #nextId = 0
  #endCause: Error | undefined

  constructor(
    private readonly post: (call: Call) => void,
    private readonly errorOf: (failure: SentError) => Error = revive,
  ) {}

  call<Name extends keyof Api & string>(
    name: Name,
    ...args: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    return new Promise((resolve, reject) => {
      if (this.#endCause !== undefined) throw this.#endCause
      const id = this.#nextId++
      this.post({ kind: 'call', id, name, args })
      this.#waiters.set(id, { resolve, reject })
    })
  }

  onAnswer({ id, value, failure }: Answer): void {
    const waiter = this.#waiters.get(id)
    this.#waiters.delete(id)
    if (failure === undefined) waiter?.resolve(value)
    else waiter?.reject(this.errorOf(failure))
  }

  /** Rejects the calls that wait, and all later ones. */
  end(cause: Error): void {
    this.#endCause = cause
    for (const waiter of this.#waiters.values()) waiter.reject(cause)
    this.#waiters.clear()
  }
}
