import { mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import test from 'ava'
import { loadModule } from '#dist/load-module.js'
import { scratchFolder } from '../support/scratch-folder.mjs'

const require = createRequire(import.meta.url)

/** Gives the path of a file among these. */
function folderOf(t, files) {
  const folder = realpathSync(scratchFolder(t))
  for (const [name, source] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), source)
  }
  return (name) => join(folder, name)
}

test('a file is loaded once, by whatever path and whichever loader', (t) => {
  const path = folderOf(t, {
    'common.js': 'exports.name = __filename',
    'a/b/deep.js': `exports.common = require('../../common.js')`,
    'main.js': `module.exports = [require('./common.js'), require('./a/b/deep.js').common]`,
  })
  const [first, second] = loadModule(path('main.js'))
  t.deepEqual(first, { name: path('common.js') })
  t.is(second, first)
  t.is(require(path('common.js')), first)
})

test('JSON, packages, built-in modules and import() are left to Node', async (t) => {
  const path = folderOf(t, {
    'data.json': '{ "n": 1 }',
    'main.js': `module.exports = [
      require('./data.json'), require('commander'), require('node:os'), import('node:os')]`,
  })
  const [data, commander, os, imported] = loadModule(path('main.js'))
  t.deepEqual(data, { n: 1 })
  t.is(commander, require('commander'))
  t.is(os, (await imported).default)
})

test('a file that throws is named with its line, and throws again', (t) => {
  const path = folderOf(t, {
    'main.js': `module.exports = () => require('./broken.js')`,
    'broken.js': `\nthrow new Error('a bug')`,
  })
  const loadLater = loadModule(path('main.js'))
  t.true(t.throws(loadLater).stack.includes(`${path('broken.js')}:2:7`))
  t.throws(loadLater, { message: 'a bug' })
})
