import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

import test from 'ava'

import { ROOT } from '../support/node-process.mjs'
import { PAGES, readPage } from './pages.mjs'

const SOURCE_FOLDERS =
  '.github __test__ bench bin crates examples fuzz monitoring scripts ts'.split(' ')

const pages = new Map(PAGES.map((path) => [path, readPage(path)]))
const read = (path) => readFileSync(join(ROOT, path), 'utf8')

/** The folder and all below it, but for what a build or an install makes. */
function pathsIn(folder) {
  const entries = readdirSync(join(ROOT, folder), { withFileTypes: true })
  const below = entries
    .filter(({ name }) => !['node_modules', 'target'].includes(name))
    .flatMap((it) => (it.isDirectory() ? pathsIn(join(folder, it.name)) : join(folder, it.name)))
  return [folder, ...below]
}
const sources = SOURCE_FOLDERS.flatMap(pathsIn)

/** A page's links within the project, as `[path, anchor]`. */
function targetsOf({ path, links }) {
  return links
    .filter((link) => !/^https?:/.test(link))
    .map((link) => link.split('#'))
    .map(([file, anchor]) => [file === '' ? path : join(dirname(path), file), anchor])
}

const isThere = ([path, anchor]) =>
  anchor === undefined ? existsSync(join(ROOT, path)) : pages.get(path)?.anchors.includes(anchor)

test('every link leads to a file, and to a heading if it names one', (t) => {
  const broken = [...pages.values()].flatMap((page) =>
    targetsOf(page)
      .filter((target) => !isThere(target))
      .map((target) => `${page.path}: ${target.join('#')}`),
  )
  t.deepEqual(broken, [])
})

test('the README links to every page', (t) => {
  const linked = ['README.md', ...targetsOf(pages.get('README.md')).map(([path]) => path)]
  t.deepEqual(
    PAGES.filter((path) => !linked.includes(path)),
    [],
  )
})

test('the package holds all that its pages link to', (t) => {
  const packed = [...JSON.parse(read('package.json')).files, 'README.md', 'LICENSE']
  const linked = [...pages.values()].flatMap(targetsOf).map(([path]) => path)
  t.deepEqual(
    linked.filter((path) => !packed.includes(path.split('/')[0])),
    [],
  )
})

test('the source files that the manual names exist', (t) => {
  const isSource = (span) =>
    /^[\w./-]+$/.test(span) &&
    (/\w\.(ts|rs|mjs)$/.test(span) || SOURCE_FOLDERS.some((it) => span.startsWith(`${it}/`)))
  // The text leaves out the folders that it has already named.
  const exists = (span) => sources.some((it) => `/${it}`.endsWith(`/${span.replace(/\/$/, '')}`))
  const missing = [...pages.values()].flatMap(({ path, spans }) =>
    spans.filter((span) => isSource(span) && !exists(span)).map((span) => `${path}: ${span}`),
  )
  t.deepEqual(missing, [])
})

test('the pages that messages and comments name exist', (t) => {
  const broken = sources
    .filter((path) => /\.(ts|tsx|rs|mjs)$/.test(path))
    .flatMap((path) =>
      [...read(path).matchAll(/(?<![\w/])(docs\/[\w-]+\.md)(?:#([\w-]+))?/g)]
        .filter(([, ...target]) => !isThere(target))
        .map(([mention]) => `${path}: ${mention}`),
    )
  t.deepEqual(broken, [])
})
