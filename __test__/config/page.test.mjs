import { readFileSync } from 'node:fs'
import test from 'ava'
import { PAGE_PATH, withCurrentTables } from '#scripts/write-configuration.js'

test('docs/configuration.md shows the current settings', (t) => {
  const page = readFileSync(PAGE_PATH, 'utf8')
  t.is(page, withCurrentTables(page), 'Run: node build/scripts/write-configuration.js')
})
