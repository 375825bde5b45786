// For tests of `klamm produce` and `klamm consume`.

export const linesOf = (text) => text.split('\n').slice(0, -1)

export const asInput = (lines) => lines.map((line) => `${line}\n`).join('')

export const numbered = (count, prefix = '') =>
  Array.from({ length: count }, (_, at) => prefix + at)

function bytesOf(json) {
  if (json === null) return null
  return typeof json === 'string' ? Buffer.from(json) : Buffer.from(json.base64, 'base64')
}

/** What `consume --json` printed, in the form of `sampleRecords`. */
export function recordsIn(stdout) {
  return linesOf(stdout).map((line) => {
    const { offset, timestamp, key, value, headers } = JSON.parse(line)
    return {
      offset,
      timestamp,
      key: bytesOf(key),
      value: bytesOf(value),
      headers: headers.map((header) => ({ key: header.key, value: bytesOf(header.value) })),
    }
  })
}

/** Adds `lines()` and `stderr()`, which give what a running command has printed so far. */
export function watched(klamm) {
  const printed = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) {
    klamm.child[name].on('data', (text) => (printed[name] += text))
  }
  return { ...klamm, lines: () => linesOf(printed.stdout), stderr: () => printed.stderr }
}
