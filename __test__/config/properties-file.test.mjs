import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { readPropertiesFile } from '#dist/config/properties-file.js'
import { scratchFolder } from '../support/scratch-folder.mjs'

const LINES = [
  '# a comment, für alle',
  '  ! another',
  'node.id=1',
  'node.id = 2',
  'broker.rack: Z\\u00fcrich Süd',
  'num.partitions 3',
  '',
  'listeners=A://:1,\\',
  '    B://:2',
  'log.dirs=/a\\\\b#c',
  'empty',
]

const SETTINGS = {
  'node.id': '2',
  'broker.rack': 'Zürich Süd',
  'num.partitions': '3',
  listeners: 'A://:1,B://:2',
  'log.dirs': '/a\\b#c',
  empty: '',
}

function read(t, content) {
  const path = join(scratchFolder(t), 'server.properties')
  writeFileSync(path, content)
  return readPropertiesFile(path)
}

const readsAlike = test.macro((t, content) => t.deepEqual(read(t, content), SETTINGS))

test("reads Java's syntax", readsAlike, LINES.join('\n'))
test('CRLF changes nothing', readsAlike, LINES.join('\r\n'))
test('CR changes nothing', readsAlike, LINES.join('\r'))
test('a byte-order mark changes nothing', readsAlike, `\ufeff${LINES.join('\n')}`)
test('trailing spaces change nothing', readsAlike, LINES.join(' \t\r\n'))

test('a comment may be in any encoding', (t) => {
  t.deepEqual(read(t, Buffer.from('# für\nnode.id=1', 'latin1')), { 'node.id': '1' })
})

test('a value that is not UTF-8 is refused with its line', (t) => {
  t.throws(() => read(t, Buffer.from('node.id=1\r\nlog.dirs=/données', 'latin1')), {
    name: 'StartError',
    message: /^Line 2 of .*"log\.dirs".*Save the file as UTF-8/,
  })
})

test('a UTF-16 file is refused, not taken for unknown settings', (t) => {
  t.throws(() => read(t, Buffer.from('\ufeffnode.id=1', 'utf16le')), { message: /as UTF-8/ })
})

test('a missing file and a folder are refused by path', (t) => {
  const folder = scratchFolder(t)
  for (const path of [join(folder, 'missing'), folder]) {
    const error = t.throws(() => readPropertiesFile(path), { name: 'StartError' })
    t.true(error.message.startsWith(`Cannot read the settings in ${path} `))
  }
})
