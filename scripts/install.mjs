// Installs the development dependencies when the lockfile is newer than they are.
// Plain JavaScript, because the TypeScript compiler is one of them.
import { execFileSync } from 'node:child_process'
import { statSync } from 'node:fs'

/** @param {string} path */
const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

if (modifiedMs('node_modules/.package-lock.json') < modifiedMs('package-lock.json')) {
  execFileSync('npm', ['ci', '--include=dev', '--ignore-scripts'], { stdio: 'inherit' })
}
