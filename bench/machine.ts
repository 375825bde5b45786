import { execFileSync } from 'node:child_process'
import { availableParallelism, cpus, machine, release, tmpdir, totalmem } from 'node:os'

export interface Machine {
  readonly processor: string
  readonly cores: number
  readonly memoryGib: number
  readonly kernel: string
  /** Of the folder that holds both brokers' data. */
  readonly fileSystem: string
}

export function describeMachine(): Machine {
  const df = execFileSync('df', ['--output=fstype', tmpdir()], { encoding: 'utf8' })
  return {
    processor: `${cpus()[0]?.model} (${machine()})`,
    cores: availableParallelism(),
    memoryGib: Math.round(totalmem() / 2 ** 30),
    kernel: `Linux ${release()}`,
    fileSystem: df.trimEnd().replace(/^.*\n/, ''),
  }
}
