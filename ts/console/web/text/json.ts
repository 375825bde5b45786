// Lays JSON out from its own tokens. Parsing and printing it would round big integers, reorder
// numeric names and drop repeated ones.

export type TokenKind = 'name' | 'string' | 'number' | 'literal' | 'plain'

export interface Token {
  readonly kind: TokenKind
  readonly text: string
}

/** Deeper levels are not indented further, or the output would grow with the square of the input. */
const INDENT_LEVELS_MAX = 16
const WORD_END = /[\s,:[\]{}"]/

export function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

/** For the start of a value, which cannot be parsed. */
export const startsLikeJson = (text: string): boolean => /^\s*(\{\s*"|\[\s*[[{"\d-])/.test(text)

/** `text` is JSON or the start of it. Without `indented`, the tokens make one line. */
export function jsonTokens(text: string, indented: boolean): Token[] {
  const words = wordsOf(text)
  const tokens: Token[] = []
  let depth = 0
  let plain = ''
  const lineBreak = (orElse: string): string => {
    return indented ? `\n${'  '.repeat(Math.max(0, Math.min(depth, INDENT_LEVELS_MAX)))}` : orElse
  }
  for (const [index, word] of words.entries()) {
    const next = words[index + 1]
    if (opens(word)) {
      depth++
      plain += closes(next) ? word : word + lineBreak('')
    } else if (closes(word)) {
      depth--
      plain += opens(words[index - 1]) ? word : lineBreak('') + word
    } else if (word === ',') plain += `,${lineBreak(' ')}`
    else if (word === ':') plain += ': '
    else {
      tokens.push({ kind: 'plain', text: plain }, { kind: kindOf(word, next), text: word })
      plain = ''
    }
  }
  tokens.push({ kind: 'plain', text: plain })
  return tokens
}

const opens = (word: string | undefined): boolean => word === '{' || word === '['
const closes = (word: string | undefined): boolean => word === '}' || word === ']'

function kindOf(word: string, next: string | undefined): TokenKind {
  if (word.startsWith('"')) return next === ':' ? 'name' : 'string'
  return /^[\d-]/.test(word) ? 'number' : 'literal'
}

// By hand, since a regular expression overflows its stack on a string of a megabyte.
function wordsOf(text: string): string[] {
  const words = []
  for (let start = 0, end = 1; start < text.length; start = end++) {
    const first = text.charAt(start)
    if (first === '"') {
      while (end < text.length && text[end] !== '"') end += text[end] === '\\' ? 2 : 1
      end++
    } else if (!WORD_END.test(first)) {
      while (end < text.length && !WORD_END.test(text.charAt(end))) end++
    }
    if (first.trim() !== '') words.push(text.slice(start, end))
  }
  return words
}
