import { cpSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { ROOT, spawnNode } from '../support/node-process.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'

const ADDON = readdirSync(join(ROOT, 'addon')).find((name) => name.endsWith('.node'))

/** The package as it is installed without its platform's. */
function packageWithoutAddon(t) {
  const cwd = scratchFolder(t)
  for (const name of ['package.json', 'bin', 'dist', 'addon/binding.cjs']) {
    cpSync(join(ROOT, name), join(cwd, name), {
      recursive: true,
      filter: (it) => !it.endsWith('.ts'),
    })
  }
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'))
  return cwd
}

async function failureOf(t, cwd, ...nodeArgs) {
  const args = [...nodeArgs, 'bin/klamm.js', '--port', '0']
  const { code, stderr } = await spawnNode(t, args, { cwd }).ended
  t.is(code, 1)
  return stderr
}

test('an unsupported platform gets one sentence', async (t) => {
  const cwd = packageWithoutAddon(t)
  const on = (property, value) => {
    const pretend = `Object.defineProperty(process, '${property}', { value: '${value}' })`
    return failureOf(t, cwd, '--import', `data:text/javascript,${pretend}`)
  }
  t.is(
    await on('platform', 'win32'),
    "klamm: Klamm's broker does not run on Windows itself: install and start it inside WSL 2.\n",
  )
  t.regex(await on('platform', 'freebsd'), /^klamm: .* not run on freebsd-.* Linux or macOS.*\n$/)
  t.regex(await on('arch', 'riscv64'), /^klamm: .* not run on \w+-riscv64: .* x64 or arm64\.\n$/)
})

test('an addon that is missing is told from one that does not load', async (t) => {
  const cwd = packageWithoutAddon(t)
  t.regex(await failureOf(t, cwd), /^klamm: Klamm's addon for \S+ is missing: .*optional.*\n$/)

  const embed = `require('klamm').startBroker().catch(({ message }) => console.log(message))`
  const { stdout } = await spawnNode(t, ['--eval', embed], { cwd }).ended
  t.regex(stdout, /^Klamm's addon for \S+ is missing: .*\n$/)

  writeFileSync(join(cwd, 'addon', ADDON), 'cut short')
  t.regex(await failureOf(t, cwd), /^klamm: Klamm's addon for \S+ cannot be loaded \(.*\.node.*\n$/)
})
