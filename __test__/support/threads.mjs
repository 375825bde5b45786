import { readdirSync, readFileSync } from 'node:fs'

/** The names of this process's native broker threads, as `top -H` shows them. */
export const ourThreads = () =>
  readdirSync('/proc/self/task')
    .map(nameOf)
    .filter((name) => name.startsWith('klamm-'))

function nameOf(task) {
  try {
    return readFileSync(`/proc/self/task/${task}/comm`, 'utf8').trim()
  } catch (error) {
    // The thread has ended since it was listed.
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return ''
    throw error
  }
}
