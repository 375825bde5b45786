import { pathToFileURL } from 'node:url'
import test from 'ava'
import { checkRoundTrip, checkSize, install, klammPackagesIn } from '../package/project.mjs'
import { run } from '../package/tools.mjs'
import { ROOT } from '../support/node-process.mjs'

test('with Rust, the last commit installs from a git URL, and serves', async (t) => {
  const { stdout: commit } = await run('git', ['rev-parse', 'HEAD'], { cwd: ROOT })
  const project = await install(t, process.env, `git+${pathToFileURL(ROOT).href}#${commit.trim()}`)
  t.deepEqual(klammPackagesIn(project), ['klamm'])
  checkSize(t, project)
  await checkRoundTrip(t, project)
})
