// All that can be checked of the manual's code without running it. interop/readme.test.mjs and
// long/manual.test.mjs run it.

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import test from 'ava'
import { parse } from 'shell-quote'

import { addFamilies } from '#dist/cli/families.js'
import { createProgram } from '#dist/cli/program.js'
import { BrokerConfig } from '#dist/config/broker-config.js'
import { readPropertiesFile } from '#dist/config/properties-file.js'
import { isKnownSetting, warnOfUnusedSettings } from '#dist/config/unused-settings.js'
import { ROOT } from '../support/node-process.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { commandsOf, isOurs, PAGES, readPage } from './pages.mjs'
import { isRun } from './reader.mjs'
import { SCENES } from './scenes.mjs'

const pages = PAGES.map(readPage)
const blocks = pages.flatMap((page) => page.blocks)
const read = (path) => readFileSync(join(ROOT, path), 'utf8')
const oursIn = (language) => blocks.filter((it) => isOurs(it) && it.language === language)

const PARSED = Symbol('parsed')

/** It throws PARSED in place of doing anything. */
function parsingProgram() {
  const never = new Promise(() => {})
  const program = createProgram(never).configureOutput({ outputError() {} })
  addFamilies(program, never)
  return program.hook('preAction', () => Promise.reject(PARSED))
}

/** The arguments of each `klamm` in a line of shell. */
function klammCallsIn(line) {
  const calls = [[]]
  for (const token of parse(line, (name) => `$${name}`)) {
    if (typeof token === 'string') calls.at(-1).push(token)
    else calls.push([])
  }
  return calls
    .map((words) => words.slice(words.findIndex((word) => !/^(\w+=|npx$)/.test(word))))
    .filter(([first]) => first === 'klamm')
    .map(([, ...args]) => (/^[a-z]+$/.test(args[0] ?? '') ? args : ['start', ...args]))
}

test('every block is run, is parsed, is plain text, or says why not', (t) => {
  const isParsed = ({ language }) => ['json', 'properties', 'text'].includes(language)
  const unchecked = blocks.filter((it) => isOurs(it) && !isRun(it) && !isParsed(it))
  t.deepEqual(unchecked, [])
  t.deepEqual(
    blocks.filter(({ marks }) => 'given' in marks && !(marks.given in SCENES)),
    [],
  )
})

test('a block that is tested elsewhere is a true copy, or is read from its page', (t) => {
  const unindented = (text) => text.replaceAll(/^ +/gm, '')
  for (const { marks, text, where } of blocks) {
    const { 'copy of': original, 'run by': runner } = marks
    if (original) t.true(unindented(read(original)).includes(unindented(text)), where)
    if (runner) t.true(read(runner).includes(where.split('#')[0]), where)
  }
})

test('every klamm command parses, whether it is run or not', async (t) => {
  for (const block of blocks) {
    for (const args of commandsOf(block).flatMap(klammCallsIn)) {
      const parsing = parsingProgram().parseAsync(args, { from: 'user' })
      t.is(await parsing.catch((error) => error), PARSED, `${block.where}: ${args.join(' ')}`)
    }
  }
})

test('the commands and flags that the text names exist', (t) => {
  const program = parsingProgram()
  for (const { path, spans } of pages) {
    for (const span of spans.filter((it) => /^(npx )?klamm [a-z]/.test(it))) {
      const [words] = klammCallsIn(span)
      let command = program
      while (command?.commands.length > 0 && words.length > 0) {
        const name = words.shift()
        command = command.commands.find((it) => it.name() === name)
      }
      const flags = command?.options.flatMap(({ long, short }) => [long, short])
      t.true(
        flags && words.every((it) => !/^-./.test(it) || flags.includes(it)),
        `${path}: ${span}`,
      )
    }
  }
})

test("the npm scripts and Klamm's own settings that the manual names exist", (t) => {
  const { scripts } = JSON.parse(read('package.json'))
  const dataFiles = pages.find(({ path }) => path === 'docs/storage.md').blocks[0].text
  for (const page of pages) {
    const code = [...page.spans, ...page.blocks.flatMap(commandsOf)].join('\n')
    for (const [, name] of code.matchAll(/npm run ([\w:]+)/g)) {
      t.true(name in scripts, `${page.path}: ${name}`)
    }
    for (const [name] of code.matchAll(/^klamm(\.[a-z]+)+/gm)) {
      t.true(isKnownSetting(name) || dataFiles.includes(name), `${page.path}: ${name}`)
    }
  }
})

test('a broker takes each block of settings, and uses all of it', (t) => {
  const file = join(scratchFolder(t), 'server.properties')
  for (const { text, where } of oursIn('properties')) {
    writeFileSync(file, text)
    const settings = readPropertiesFile(file)
    t.notThrows(() => BrokerConfig.from(settings), where)
    t.deepEqual(warnOfUnusedSettings(settings), [], where)
  }
})

test('JSON parses', (t) => {
  for (const { text, where } of oursIn('json')) t.notThrows(() => JSON.parse(text), where)
})
