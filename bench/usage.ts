import { readFileSync } from 'node:fs'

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
