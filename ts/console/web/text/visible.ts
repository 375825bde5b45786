// Characters that would hide, or reorder the text around them.

// The joiners and variation selectors stay, because emoji and several scripts are written with them.
const HIDDEN = /(?!\u200c|\u200d|\ufe0e|\ufe0f)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{DI}]/gu
const CONTROL_PICTURES = 0x2400
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '↵', '\t': '⇥', '\x7f': '␡' }

function standInFor(character: string): string {
  const code = character.codePointAt(0) ?? 0
  if (code < 0x20) return String.fromCodePoint(CONTROL_PICTURES + code)
  return `‹U+${code.toString(16).toUpperCase().padStart(4, '0')}›`
}

/** For one line: line breaks and tabs get a sign too. */
export function visibleLine(text: string): string {
  return text.replace(HIDDEN, (character) => SHORT_ESCAPES[character] ?? standInFor(character))
}

export function visibleBlock(text: string): string {
  return text.replace(HIDDEN, (character) => {
    return character === '\n' || character === '\t' ? character : standInFor(character)
  })
}
