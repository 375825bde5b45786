export const HIDDEN = '[hidden]'

/** Text that no template, JSON or `console.log` shows. */
export class Secret {
  readonly #text: string

  constructor(text: string) {
    this.#text = text
  }

  reveal(): string {
    return this.#text
  }

  toString(): string {
    return HIDDEN
  }

  toJSON(): string {
    return HIDDEN
  }
}

/**
 * In a malformed file a password, or a line of a key, may be taken for a name. Such a line has no
 * value, or lacks the dots and the lower case of a setting's name, or runs on from a secret's name.
 */
export function isPlainlyAName(name: string, value: string): boolean {
  const looksLikeOne =
    /^([a-z][a-z\d_-]*(\.[\w-]+)+|KAFKA_[A-Z\d_]+)$/.test(name) && name.length <= 200
  return looksLikeOne && /[^=\s]/.test(value) && !/\.(password|secret)[^.]{2}/.test(name)
}

/** A stray backslash makes the next line part of a value, which a message would then show. */
export function mayHoldSecret(text: string): boolean {
  return /(password|secret|jaas\.config)['"]?[\s=:]|LoginModule|PRIVATE KEY|:\/\/[^/]*@/i.test(text)
}
