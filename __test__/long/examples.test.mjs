import test from 'ava'
import { packInto, testExample } from '../package/examples.mjs'
import { sharedScratchFolder } from '../support/scratch-folder.mjs'

const tarball = await packInto(sharedScratchFolder())

test.serial('the Vitest example passes, and exits by itself', async (t) => {
  const output = await testExample(t, 'vitest', tarball)
  t.regex(output, /Tests +4 passed \(4\)/)
  t.notRegex(output, /prevents .* from exiting|Warning/)
})

test.serial('the Jest example passes under fake timers, and leaves no handle open', async (t) => {
  const output = await testExample(t, 'jest', tarball, '--detectOpenHandles')
  t.regex(output, /Tests: +3 passed, 3 total/)
  t.notRegex(output, /open handle|did not exit|Warning/)
})

test.serial('the NestJS example compiles, passes, and exits by itself', async (t) => {
  t.regex(await testExample(t, 'nestjs', tarball), /pass 4\n. fail 0/)
})
