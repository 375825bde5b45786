// Bundles the console's pages into dist/console/web, with the licences of the libraries in them.

import { copyFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

import { buildSync, type Metafile } from 'esbuild'

const ROOT = join(__dirname, '../..')
const SOURCE = join(ROOT, 'ts/console/web')
const OUTPUT = join(ROOT, 'dist/console/web')
const NOTICES_FILE = 'THIRD-PARTY-NOTICES'
const RULE = '='.repeat(80)

function noticesFor({ inputs }: Metafile): string {
  const folders = Object.keys(inputs).flatMap((path) => {
    return /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []
  })
  const notices = Array.from(new Set(folders), (folder) => {
    const read = (file: string): string => readFileSync(join(ROOT, folder, file), 'utf8')
    const { name, version }: { name: string; version: string } = JSON.parse(read('package.json'))
    return [RULE, `${name} ${version}`, RULE, '', read('LICENSE').trimEnd()].join('\n')
  })
  return `${['app.js and app.css contain code of these libraries.', ...notices].join('\n\n')}\n`
}

const banner = `/*! For the licences of the bundled libraries, see ${NOTICES_FILE}. */`
const { metafile } = buildSync({
  absWorkingDir: ROOT,
  entryPoints: [
    { in: join(SOURCE, 'main.tsx'), out: 'app' },
    { in: join(SOURCE, 'styles/index.css'), out: 'app' },
  ],
  outdir: OUTPUT,
  bundle: true,
  minify: true,
  target: 'es2023',
  banner: { js: banner, css: banner },
  metafile: true,
})
for (const file of ['index.html', 'favicon.svg']) {
  copyFileSync(join(SOURCE, file), join(OUTPUT, file))
}
writeFileSync(join(OUTPUT, NOTICES_FILE), noticesFor(metafile))
