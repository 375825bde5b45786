// The page itself, which is built into ../web.
import { readFile } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { ConsoleError } from '../failure.js'

const FOLDER = join(__dirname, '..', 'web')

const CONTENT_TYPES = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.js', 'text/javascript; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.svg', 'image/svg+xml'],
])

export async function fileAt(path: string): Promise<{ contentType: string; body: Buffer }> {
  const name = path === '/' ? 'index.html' : (/^\/([\w-]{1,64}\.\w+)$/.exec(path)?.[1] ?? '')
  const contentType = CONTENT_TYPES.get(extname(name))
  const body = contentType && (await readFile(join(FOLDER, name)).catch(unlessMissing))
  if (contentType && body) return { contentType, body }
  throw new ConsoleError('not-found', 'Not found. There are /, /metrics, /healthz, /readyz.')
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error
}
