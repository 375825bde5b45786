const LEVELS = ['debug', 'info', 'warn', 'error']

/** A logger that adds each line to `lines`, as `{ level, msg, ...fields }`. */
export function loggerInto(lines, common) {
  const at = (level) => (fields, msg) => lines.push({ ...common, level, msg, ...fields })
  return Object.fromEntries(LEVELS.map((level) => [level, at(level)]))
}
