// A start loads some 250 of our files, and Node spends longer finding each than V8 does compiling it.
import { readFileSync } from 'node:fs'
import { Module } from 'node:module'
import { sep } from 'node:path'

/**
 * Does what `require` does for one of this package's CommonJS files, given by its real path, and
 * for those that it requires by a relative path. Each keeps its own name in stack traces, and its
 * place in `require.cache`. All else is left to Node.
 */
export function loadModule(file: string): unknown {
  const known = require.cache[file]
  if (known !== undefined) return known.exports

  const folder = file.slice(0, file.lastIndexOf(sep))
  const loading = new Module(file)
  loading.filename = file
  loading.require = (id: string) => {
    if (!id.startsWith('.')) return require(id)
    const path = resolve(folder, id)
    return id.endsWith('.js') ? loadModule(path) : require(path)
  }
  require.cache[file] = loading
  try {
    // What `require` itself calls. It is undocumented, but Node keeps it for transpilers.
    Reflect.apply(Reflect.get(loading, '_compile'), loading, [readFileSync(file, 'utf8'), file])
  } catch (error) {
    delete require.cache[file]
    throw error
  }
  loading.loaded = true
  return loading.exports
}

/** For an id that begins with `./` or with some `../`. `path.resolve` walks every character. */
function resolve(folder: string, id: string): string {
  if (id.startsWith('../')) return resolve(folder.slice(0, folder.lastIndexOf(sep)), id.slice(3))
  return folder + sep + (id.startsWith('./') ? id.slice(2) : id).replaceAll('/', sep)
}
