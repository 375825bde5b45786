import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'

const OLDEST_JAVA = 17

export interface Java {
  readonly command: string
  /** As the JVM states it, such as `OpenJDK Runtime Environment Temurin-25+36 (build 25+36)`. */
  readonly runtime: string
}

let found: Promise<Java> | undefined

/** The `java` of JAVA_HOME when that is set, else the one on the PATH. */
export function findJava(): Promise<Java> {
  return (found ??= inspectJava())
}

async function inspectJava(): Promise<Java> {
  const home = process.env['JAVA_HOME']
  const command = home ? join(home, 'bin', 'java') : 'java'
  const cure = `install a JDK ${OLDEST_JAVA} or later, and put it on the PATH or set JAVA_HOME`
  const { stdout } = await promisify(execFile)(command, ['--version']).catch((cause: unknown) => {
    throw new Error(`Kafka needs Java, but "${command} --version" failed: ${cure}`, { cause })
  })
  const [version = '', runtime = ''] = stdout.split('\n')
  if (Number(/\d+/.exec(version)?.[0] ?? 0) < OLDEST_JAVA) {
    throw new Error(`"${command}" is ${version}, which is too old for Kafka: ${cure}`)
  }
  return { command, runtime }
}
