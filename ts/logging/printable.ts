/** Control characters, line separators and the marks that reverse the direction of text. */
// oxlint-disable-next-line no-control-regex
const UNPRINTABLE = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g

const QUOTED_CHARACTERS_MAX = 200

/** Spells out, as JSON does, whatever could end a line or steer a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  })
}

/** Someone else's text, made fit for a message: quoted, printable and of bounded length. */
export function quoted(text: string): string {
  const cut = text.length > QUOTED_CHARACTERS_MAX ? '...' : ''
  return printable(JSON.stringify(text.slice(0, QUOTED_CHARACTERS_MAX) + cut))
}
