import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises'
import { delimiter, join, resolve } from 'node:path'
import { promisify } from 'node:util'

import { findJava } from './java.js'

export const KAFKA_VERSION = '4.4.0'
const ZOOKEEPER_VERSION = '3.9.6'

/**
 * Maven coordinates, each followed by any groups to leave out. Each set gets a folder with these and
 * all that they depend on.
 */
const JAR_SETS = {
  kafka: [
    `org.apache.kafka:kafka_2.13:${KAFKA_VERSION}`,
    `org.apache.kafka:kafka-tools:${KAFKA_VERSION}`,
    // Logs nothing, and keeps SLF4J from saying so on every tool's stderr.
    'org.slf4j:slf4j-nop:1.7.36',
  ],
  // Kafka's tools, Connect (which they depend on) and Streams, with a log on stderr.
  applications: [
    `org.apache.kafka:kafka-tools:${KAFKA_VERSION}`,
    `org.apache.kafka:kafka-streams:${KAFKA_VERSION}`,
    'org.slf4j:slf4j-simple:1.7.36',
  ],
  zookeeper: [
    `org.apache.zookeeper:zookeeper:${ZOOKEEPER_VERSION} ch.qos.logback`,
    // ZooKeeper leaves these to whoever runs its server or its command line.
    'io.dropwizard.metrics:metrics-core:4.1.12.1',
    'org.xerial.snappy:snappy-java:1.1.10.5',
    'commons-cli:commons-cli:1.5.0',
    'org.slf4j:slf4j-simple:2.0.13',
  ],
} as const

export type JarSet = keyof typeof JAR_SETS

export const isJarSet = (name: string): name is JarSet => Object.hasOwn(JAR_SETS, name)

const CACHE = resolve(__dirname, '../../../.cache/jars')
const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies'
const FETCH_TIMEOUT_MS = 10 * 60_000

/** The classpath of a set of jars, which Maven fetches on first use. */
export async function fetchJars(set: JarSet): Promise<string> {
  await findJava()
  const pom = pomOf(JAR_SETS[set])
  const digest = createHash('sha256').update(pom).digest('hex').slice(0, 12)
  const folder = join(CACHE, `${set}-${digest}`)
  if (!existsSync(folder)) await download(pom, folder)
  const jars = await readdir(folder)
  return jars.map((jar) => join(folder, jar)).join(delimiter)
}

/** The folder appears whole or not at all, so processes may race for it. */
async function download(pom: string, folder: string): Promise<void> {
  await mkdir(CACHE, { recursive: true })
  const project = await mkdtemp(join(CACHE, 'partial-'))
  try {
    await writeFile(join(project, 'pom.xml'), pom)
    await runMaven(project)
    await rename(join(project, 'target', 'dependency'), folder)
  } catch (error) {
    if (!existsSync(folder)) throw error
  } finally {
    await rm(project, { recursive: true, force: true })
  }
}

async function runMaven(cwd: string): Promise<void> {
  const args = ['--batch-mode', '--quiet', COPY_DEPENDENCIES, '-DincludeScope=runtime']
  try {
    await promisify(execFile)('mvn', args, { cwd, timeout: FETCH_TIMEOUT_MS })
  } catch (cause) {
    const { code, stdout } = cause as { code?: unknown; stdout?: string }
    throw new Error(
      code === 'ENOENT'
        ? 'Jars are fetched by Maven, but "mvn" is not on the PATH: install Maven 3.6.3 or later'
        : `Maven could not fetch the jars:\n${stdout}`,
      { cause },
    )
  }
}

function pomOf(coordinates: readonly string[]): string {
  const dependencies = coordinates.map((line) => {
    const [coordinate = '', ...excluded] = line.split(' ')
    const [group, artifact, version] = coordinate.split(':')
    const exclusions = excluded.map(
      (name) => `<exclusion><groupId>${name}</groupId><artifactId>*</artifactId></exclusion>`,
    )
    return `<dependency>
      <groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>
      <exclusions>${exclusions.join('')}</exclusions>
    </dependency>`
  })
  return `<project>
    <modelVersion>4.0.0</modelVersion>
    <groupId>klamm</groupId><artifactId>jars</artifactId><version>1</version>
    <dependencies>${dependencies.join('')}</dependencies>
  </project>`
}
