import test from 'ava'

import { checkFixture } from './check.mjs'
import { fixturesOf, loadFixture } from './fixtures.mjs'

for (const name of fixturesOf('embedded')) {
  test(`all that is stored in ${name} is served`, async (t) => {
    const { logs } = await checkFixture(t, loadFixture(name))
    t.deepEqual(
      logs.filter(({ level }) => level === 'error'),
      [],
    )
  })
}
