import test from 'ava'

import { readPage } from '../docs/pages.mjs'
import { followPage } from '../docs/reader.mjs'

// Here because it needs kcat.
test("the README's commands and code run", (t) => followPage(t, readPage('README.md')))
