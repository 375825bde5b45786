/** One entry of a JAAS configuration: `CLASS required name="value" ...;`. */
export interface LoginModule {
  readonly className: string
  readonly options: ReadonlyMap<string, string>
}

/** Any word of a JAAS text may be part of a password, so the message gives a place and no text. */
export class JaasSyntaxError extends Error {
  override readonly name = 'JaasSyntaxError'
}

const CONTROL_FLAGS = /^(?:required|requisite|sufficient|optional)$/i
/** With the backslash of a continued line, which stays in a value that no properties file held. */
// oxlint-disable-next-line no-control-regex -- Java takes every control character for a space
const GAP = /[\0- \u00A0\uFEFF]+|\\(?=\s)|\/\/[^\r\n]*|\/\*.*?\*\//sy
/** Unlike in Java, without curly quotes, which would silently become part of a password. */
const WORD = /[\w.$*\u00A1-\u2017\u2020-\uFFFF-]+/y
const ESCAPE = /\\([0-3][0-7]{2}|[0-7]{1,2}|.)/gs
const ESCAPED: Record<string, string> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
}

/** Reads a value of `sasl.jaas.config`. */
export function parseJaasLine(text: string): LoginModule[] {
  const tokens = new Tokens(text)
  const modules = [readModule(tokens)]
  while (!tokens.isAtEnd()) modules.push(readModule(tokens))
  return modules
}

/** Reads a JAAS file into its sections, such as `KafkaServer`. */
export function parseJaasFile(text: string): Map<string, LoginModule[]> {
  const tokens = new Tokens(text)
  const sections = new Map<string, LoginModule[]>()
  while (!tokens.isAtEnd()) {
    const name = tokens.text('the name of a section')
    if (sections.has(name)) throw tokens.expected('a section that the file does not have yet')
    tokens.require('{')
    const modules: LoginModule[] = []
    while (!tokens.take('}')) modules.push(readModule(tokens))
    tokens.require(';')
    sections.set(name, modules)
  }
  return sections
}

function readModule(tokens: Tokens): LoginModule {
  const className = tokens.text('the class of a login module')
  const flags = 'required, requisite, sufficient or optional'
  if (!CONTROL_FLAGS.test(tokens.text(flags))) throw tokens.expected(flags)
  const options = new Map<string, string>()
  while (!tokens.take(';')) {
    const name = tokens.text('name="value", or the ";" that ends a login module')
    tokens.require('=')
    options.set(name, tokens.text('a value in double quotes'))
  }
  return { className, options }
}

/** Splits as Java's StreamTokenizer does for JAAS, but a bare word may also begin with a digit. */
class Tokens {
  private position = 0
  private tokenStart = 0

  constructor(private readonly source: string) {}

  isAtEnd(): boolean {
    while (this.match(GAP) !== undefined);
    this.tokenStart = this.position
    if (this.source.startsWith('/*', this.position)) throw this.expected('this comment to end')
    return this.position === this.source.length
  }

  take(mark: string): boolean {
    if (this.isAtEnd() || this.source[this.position] !== mark) return false
    this.position += 1
    return true
  }

  require(mark: string): void {
    if (!this.take(mark)) throw this.expected(`"${mark}"`)
  }

  /** A word or a quoted string. */
  text(meaning: string): string {
    if (this.take('"')) return this.quoted('"')
    if (this.take("'")) return this.quoted("'")
    const word = this.match(WORD)
    if (word === undefined) throw this.expected(meaning)
    return word
  }

  expected(what: string): JaasSyntaxError {
    if (this.tokenStart === this.source.length) {
      return new JaasSyntaxError(`expected ${what} at the end`)
    }
    const lines = this.source.slice(0, this.tokenStart).split(/\r\n?|\n/)
    const before = lines.at(-1) ?? ''
    const isComment = this.source[this.tokenStart] === '#' && before.trim() === ''
    const wanted = isComment ? '"//" to begin a comment' : what
    const place = `line ${lines.length}, column ${before.length + 1}`
    return new JaasSyntaxError(`expected ${wanted} at ${place}`)
  }

  private quoted(quote: string): string {
    const start = this.position
    while (!this.isAtQuote(quote)) this.position += this.source[this.position] === '\\' ? 2 : 1
    const body = this.source.slice(start, this.position++)
    return body.replace(ESCAPE, (_, code: string) =>
      /^[0-7]/.test(code) ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPED[code] ?? code),
    )
  }

  private isAtQuote(quote: string): boolean {
    const character = this.source[this.position]
    if (character === undefined || character === '\n' || character === '\r') {
      throw this.expected('a closing quote for the one')
    }
    return character === quote
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position
    const found = pattern.exec(this.source)?.[0]
    this.position += found?.length ?? 0
    return found
  }
}
