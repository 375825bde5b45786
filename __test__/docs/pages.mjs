// Reads the manual. A comment before a fenced block says what its test needs:
//   <!-- not run: REASON -->   nothing runs it, but its `klamm` commands must still parse
//   <!-- copy of: PATH -->     it stands in that file, which has a test of its own
//   <!-- run by: PATH -->      that test takes it from the page
//   <!-- given: SCENE -->      what must be there first; see scenes.mjs
//   <!-- file: NAME -->        later blocks find it under this name

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

import Slugger from 'github-slugger'
import { marked } from 'marked'

import { ROOT } from '../support/node-process.mjs'

const MARK = /^<!-- (not run|copy of|run by|given|file): (.+) -->\s*$/

export const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
]

/** A block is `{ language, text, marks, where }`. `spans` are the pieces of code within text. */
export function readPage(path) {
  const page = { path, blocks: [], spans: [], links: [], anchors: [] }
  const slugger = new Slugger()
  let where = path
  let marks = {}
  void marked.walkTokens(marked.lexer(readFileSync(join(ROOT, path), 'utf8')), (token) => {
    const { type, text } = token
    const mark = type === 'html' && MARK.exec(text.trim())
    if (mark) marks[mark[1]] = mark[2]
    else if (type === 'codespan') page.spans.push(text)
    else if (type === 'link' || type === 'image') page.links.push(token.href)
    else if (type === 'heading') {
      page.anchors.push(slugger.slug(text))
      where = `${path}#${page.anchors.at(-1)}`
    } else if (type === 'code') {
      page.blocks.push({ language: token.lang ?? '', text, marks, where })
      marks = {}
    }
  })
  return page
}

/** Whether it is left to the tests of the manual, and not excused or tested elsewhere. */
export const isOurs = ({ marks }) => !['not run', 'copy of', 'run by'].some((it) => it in marks)

/** The commands of a shell's block, each on one line. In a transcript they follow `$ `. */
export function commandsOf({ language, text }) {
  const lines = text.replaceAll('\\\n', '').split('\n')
  if (language === 'sh') return lines.filter((line) => !/^\s*(#|$)/.test(line))
  if (language !== 'console') return []
  return lines.filter((line) => line.startsWith('$ ')).map((line) => line.slice(2))
}
