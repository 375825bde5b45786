import test from 'ava'

import { PAGES, readPage } from '../docs/pages.mjs'
import { followPage, isRun } from '../docs/reader.mjs'

for (const page of PAGES.map(readPage).filter(({ blocks }) => blocks.some(isRun))) {
  test.serial(`the commands and code of ${page.path} run`, (t) => followPage(t, page))
}
