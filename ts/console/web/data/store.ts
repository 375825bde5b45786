import { useEffect, useState } from 'preact/hooks'

/** A value that lives outside the components, which draw again when it changes. */
export class Store<Value> {
  #value: Value
  readonly #listeners = new Set<(value: Value) => void>()

  constructor(value: Value) {
    this.#value = value
  }

  get value(): Value {
    return this.#value
  }

  set(value: Value): void {
    this.#value = value
    for (const listener of this.#listeners) listener(value)
  }

  /** Gives the function that ends it. */
  listen(listener: (value: Value) => void): () => void {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, setSeen] = useState(store.value)
  useEffect(() => {
    setSeen(store.value)
    return store.listen(setSeen)
  }, [store])
  return store.value
}
