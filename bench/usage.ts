import { existsSync, readdirSync, readFileSync } from 'node:fs'

/** USER_HZ, the unit of /proc's times on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100

/** User and system time of all threads of a process. */
export function cpuSeconds(pid: number): number {
  return sumTimes(pid, 14)
}

/** User and system time of this process's children that have ended. */
export function childrenCpuSeconds(): number {
  return sumTimes(process.pid, 16)
}

/** Fields are numbered as in proc_pid_stat(5). The second is a name that may hold anything. */
function sumTimes(pid: number, userField: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
  const fromThirdField = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  const [user, system] = fromThirdField.slice(userField - 3)
  return (Number(user) + Number(system)) / TICKS_PER_SECOND
}

/** Resident memory now (VmRSS) or at its peak (VmHWM). */
export function residentMib(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8')
  const kib = new RegExp(`^${field}:\\s*(\\d+) kB`, 'm').exec(status)?.[1]
  if (kib === undefined) throw new Error(`Process ${pid} has ended, and has no ${field}`)
  return Number(kib) / 1024
}

export function openDescriptors(pid: number): number {
  return readdirSync(`/proc/${pid}/fd`).length
}

/** Of the whole machine: pages that wait for the disk, and those on their way to it. */
export function dirtyMib(): number {
  const lines = readFileSync('/proc/meminfo', 'utf8').matchAll(/^(?:Dirty|Writeback):\s*(\d+)/gm)
  return [...lines].reduce((sum, [, kib]) => sum + Number(kib), 0) / 1024
}

export const MAIN_THREAD = 'main'

/** Gives a function that tells the CPU seconds since now, for each kind of thread that still runs. */
export function watchThreads(pid: number): () => Record<string, number> {
  const before = new Map(readThreads(pid).map(({ id, seconds }) => [id, seconds]))
  return () => {
    const kinds: Record<string, number> = {}
    for (const { id, name, seconds } of readThreads(pid)) {
      // Threads of one pool differ only in their numbers.
      const kind = id === `${pid}` ? MAIN_THREAD : name.replace(/[-#\d\s]+$/, '')
      kinds[kind] = (kinds[kind] ?? 0) + seconds - (before.get(id) ?? 0)
    }
    return kinds
  }
}

/** `schedstat` counts in nanoseconds, where an idle thread would hardly reach a tick. */
function readThreads(pid: number): { id: string; name: string; seconds: number }[] {
  return readdirSync(`/proc/${pid}/task`).flatMap((id) => {
    const read = (file: string) => readFileSync(`/proc/${pid}/task/${id}/${file}`, 'utf8')
    try {
      return [{ id, name: read('comm'), seconds: Number.parseInt(read('schedstat')) / 1e9 }]
    } catch (error) {
      if (existsSync(`/proc/${pid}/task/${id}`)) throw error
      return []
    }
  })
}
