// Follows a page from top to bottom, as a reader would in an empty project.

import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'

import { ROOT, spawnNode, spawnProgram } from '../support/node-process.mjs'
import { reservePorts } from '../support/ports.mjs'
import { scratchFolder } from '../support/scratch-folder.mjs'
import { commandsOf, isOurs } from './pages.mjs'
import { SCENES } from './scenes.mjs'

/** The ports that the pages name, and one more for a fourth broker. */
const PAGE_PORTS = [9092, 9093, 9094, 9095, 9404]
const START = /^((?:\w+=\S+ )*)klamm(?: start\b|(?= -)|(?= *(?:&|#|$)))([^&#]*)/
const NEEDS_BROKER = /\b(klamm|kcat|curl|kafka-\S+\.sh) /

export const isRun = (block) => isOurs(block) && ['js', 'sh', 'console'].includes(block.language)

export async function followPage(t, { blocks }) {
  const reader = new Reader(t, await reservePorts(t, PAGE_PORTS.length))
  for (const block of blocks.filter(isOurs)) await reader.follow(block)
}

class Reader {
  /** What the page calls something, and what that is here. A scene may add to it. */
  names = new Map([['broker1.example', 'localhost']])
  /** The `startCluster()` of a scene. */
  cluster
  #started
  #exports = ''

  constructor(t, port) {
    this.t = t
    this.port = port
    this.cwd = scratchFolder(t)
    for (const [index, onPage] of PAGE_PORTS.entries()) this.names.set(`${onPage}`, port + index)
    this.bin = join(this.cwd, 'node_modules/.bin')
    mkdirSync(this.bin, { recursive: true })
    symlinkSync(ROOT, join(this.bin, '../klamm'))
    symlinkSync(join(ROOT, 'node_modules/kafkajs'), join(this.bin, '../kafkajs'))
    symlinkSync(join(ROOT, 'bin/klamm.js'), join(this.bin, 'klamm'))
    this.env = {
      PATH: this.bin + delimiter + process.env.PATH,
      // A command that names no broker must not reach whatever listens on this machine's 9092.
      KLAMM_COMMAND_CONFIG: this.write('.default', `bootstrap.servers=localhost:${port}`),
    }
  }

  async follow(block) {
    const { language, marks, where } = block
    if (marks.given !== undefined) await SCENES[marks.given](this)
    const text = this.#here(block.text)
    if (marks.file !== undefined) this.write(marks.file, text)
    if (language === 'js') {
      const program = spawnNode(this.t, [this.write('block.mjs', text)], { cwd: this.cwd })
      await this.#succeeds(program, where)
    }
    for (const command of commandsOf(block)) await this.run(command, where)
  }

  write(name, text) {
    writeFileSync(join(this.cwd, name), text)
    return join(this.cwd, name)
  }

  async run(onPage, where = 'A scene') {
    // npx would keep signals from the broker.
    const command = this.#here(onPage).replaceAll('npx klamm', 'klamm')
    const start = START.exec(command)
    if (start) return this.#start(start[1], start[2])
    if (NEEDS_BROKER.test(command) && !this.#started && !this.cluster) await this.#start('', '')
    await this.#succeeds(this.#shell(command), `${where}: ${onPage}`)
    if (command.startsWith('export ')) this.#exports += `${command}\n`
  }

  /** Stops the broker that a `klamm start` has started, if there is one. */
  async stop() {
    const started = this.#started
    this.#started = undefined
    started?.child.kill('SIGTERM')
    if (started) await this.#succeeds(started, 'klamm start')
  }

  async #start(variables, args) {
    await this.stop()
    const file = /\S+\.properties/.exec(args)?.[0]
    const settings = variables + args + (file ? readFileSync(join(this.cwd, file), 'utf8') : '')
    const port = /--port|listeners=/i.test(settings) ? '' : `--port ${this.port}`
    this.#started = this.#shell(`${variables}exec klamm start ${args} ${port}`)
    const { httpAddress } = JSON.parse(await this.#started.line(/"Klamm is ready"/))
    if (httpAddress !== null) this.names.set('9404', httpAddress.split(':').at(-1))
  }

  #shell(command) {
    const args = ['-o', 'pipefail', '-c', this.#exports + command]
    const shell = spawnProgram(this.t, 'bash', args, { cwd: this.cwd, env: this.env })
    shell.child.stdin.end()
    return shell
  }

  async #succeeds({ ended }, what) {
    const { code, stdout, stderr } = await ended
    this.t.is(code, 0, `${what}\n${stdout.slice(-2000)}${stderr}`)
  }

  #here(text) {
    const names = [...this.names.keys()].map((name) => name.replaceAll('.', '\\.'))
    const pattern = new RegExp(`(?<!\\w)(?:${names.join('|')})\\b`, 'g')
    return text.replaceAll(pattern, (name) => this.names.get(name))
  }
}
