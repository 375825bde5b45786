import type { ValueType } from './value-types.js'

/** Gives the user's name for a certificate's subject, if the rule fits that. */
export type PrincipalRule = (subject: string) => string | undefined

const PART = String.raw`((?:\\.|[^\\/])*)`
/** As in Kafka, whatever stands between a rule's flag and the next comma is ignored. */
const RULE = String.raw`\s*(?:DEFAULT\s*|RULE:${PART}/${PART}/([LU]?)[^,]*)(?:,|$)`
/** What JavaScript would accept, and read otherwise than Java: `\p{Alpha}`, `\Q`, `[a&&b]`. */
const JAVA_ONLY = /^(?:\\.|[^\\])*?(?:\\[aeghpvzAEGHNPQRVXZ0]|\\x\{|\[(?:\\.|[^\\\]])*?(?:\[|&&))/

export const principalRules: ValueType<readonly PrincipalRule[]> = {
  kind: 'string',
  expected:
    'a list of DEFAULT and RULE:pattern/replacement/ with an optional L or U, ' +
    'in the part of the pattern syntax that Java and JavaScript share',
  parse(text) {
    const matches = [...text.matchAll(new RegExp(RULE, 'gy'))]
    if (matches.map(([whole]) => whole).join('') !== text) return undefined
    const rules = matches.map(([, pattern, replacement = '', flag]) =>
      pattern === undefined ? (subject: string) => subject : ruleOf(pattern, replacement, flag),
    )
    return rules.every((rule) => rule !== undefined) ? rules : undefined
  },
}

function ruleOf(pattern: string, replacement: string, flag = ''): PrincipalRule | undefined {
  if (JAVA_ONLY.test(pattern)) return undefined
  const source = pattern.replace(/^\(\?i\)/, '')
  const flags = source === pattern ? '' : 'i'
  let whole: RegExp, each: RegExp
  try {
    each = new RegExp(source, `${flags}g`)
    whole = new RegExp(`^(?:${source})$`, flags)
  } catch {
    return undefined
  }
  // Java escapes with a backslash, and has other names for the whole match and a named group.
  const template = replacement.replace(
    /\\(.)|\$\{(\w+)\}|\$(0|(?!\d))/g,
    (_, escaped?: string, group?: string, zero?: string) => {
      if (group !== undefined) return `$<${group}>`
      return zero === '0' ? '$&' : (escaped ?? '$').replace('$', '$$$$')
    },
  )
  return (subject) => {
    if (!whole.test(subject)) return undefined
    const name = subject.replace(each, template)
    if (flag === '') return name
    return flag === 'L' ? name.toLowerCase() : name.toUpperCase()
  }
}
