import { execFile } from 'node:child_process'
import { delimiter } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

import { fetchJars } from '#scripts/jvm/jars.js'
import { findJava } from '#scripts/jvm/java.js'
import { QUICK_START_FLAGS } from '#scripts/jvm/tools.js'
import { ServerProcess } from '#scripts/server-process.js'

import { until } from '../../support/until.mjs'

const LOG_TAIL_CHARS = 8000
const POLL_INTERVAL_MS = 20

/** A JVM that a test kills and starts again. Its folder is on its classpath, and stays meanwhile. */
export class JavaApplication {
  #java
  #flags
  #printedBefore

  /** `source` is a file beside this one, to compile. A test that fails shows the end of the log. */
  static async prepare(t, name, source) {
    const [java, jars] = await Promise.all([findJava(), fetchJars('applications')])
    const application = new JavaApplication(name, java.command, jars)
    const { server } = application
    t.teardown(() => {
      if (!t.passed) t.log(`${name}:\n${application.output.slice(-LOG_TAIL_CHARS)}`)
      return server.stop()
    })
    if (source) {
      const file = fileURLToPath(new URL(source, import.meta.url))
      const javac = ['com.sun.tools.javac.Main', '-proc:none', '-cp', jars, '-d', server.folder]
      await promisify(execFile)(java.command, [...QUICK_START_FLAGS, ...javac, file])
    }
    return application
  }

  constructor(name, java, jars) {
    this.server = new ServerProcess(name)
    const { folder } = this.server
    this.#java = java
    this.#flags = [
      ...QUICK_START_FLAGS,
      // A killed JVM leaves behind the native libraries that it has unpacked.
      `-Djava.io.tmpdir=${folder}`,
      '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
      `--class-path=${folder}${delimiter}${jars}`,
    ]
  }

  /** What it has printed since its last start. */
  get output() {
    return this.#printedBefore === undefined ? '' : this.server.output.slice(this.#printedBefore)
  }

  start(mainClass, ...args) {
    this.server.launch(this.#java, [...this.#flags, mainClass, ...args.map(String)])
    this.#printedBefore = this.server.output.length
  }

  async kill() {
    this.server.assertRunning()
    await this.server.end('SIGKILL')
  }

  /** As `until`, but fails as soon as the application has ended. */
  until(condition) {
    const whileRunning = () => {
      this.server.assertRunning()
      return condition()
    }
    return until(Object.assign(whileRunning, { toString: () => `${condition}` }), POLL_INTERVAL_MS)
  }

  /** Waits for it to end by itself, which must be with exit code 0. */
  async untilDone() {
    await until(() => !this.server.isRunning, POLL_INTERVAL_MS)
    if ((await this.server.end('SIGKILL')) !== 0) this.server.assertRunning()
  }
}
