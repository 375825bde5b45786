// Settings for one listener: listener.name.NAME.key, or listener.name.NAME.MECHANISM.key.

const PREFIX = 'listener.name.'

export interface PrefixedName {
  /** `name` or `name.mechanism`, in lower case. A listener's name may hold dots itself. */
  readonly scope: string
  readonly key: string
}

export function hasListenerPrefix(name: string): boolean {
  return name.startsWith(PREFIX)
}

/** Takes the longest ending that `isKey` knows. */
export function splitPrefixed(
  name: string,
  isKey: (key: string) => boolean,
): PrefixedName | undefined {
  if (!hasListenerPrefix(name)) return undefined
  const words = name.slice(PREFIX.length).split('.')
  for (let count = 1; count < words.length; count++) {
    const key = words.slice(count).join('.')
    if (isKey(key)) return { scope: words.slice(0, count).join('.').toLowerCase(), key }
  }
  return undefined
}

/** From the one that wins to the one that yields. */
export function scopesOf(listenerName: string, mechanism?: string): string[] {
  const scopes = mechanism === undefined ? [] : [`${listenerName}.${mechanism}`]
  return [...scopes, listenerName].map((scope) => scope.toLowerCase())
}
