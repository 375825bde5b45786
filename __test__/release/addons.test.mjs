// What the cross-built addons ask of their systems.

import { join } from 'node:path'
import test from 'ava'
import { ADDONS_FOLDER, GLIBC_FLOOR } from '#scripts/release/platforms.js'
import { run } from '../package/tools.mjs'

const isAboveFloor = (version) => version.localeCompare(GLIBC_FLOOR, 'en', { numeric: true }) > 0

for (const platform of ['linux-x64-gnu', 'linux-arm64-gnu']) {
  test(`${platform} needs nothing but glibc ${GLIBC_FLOOR}`, async (t) => {
    const addon = join(ADDONS_FOLDER, `klamm.${platform}.node`)
    const { stdout } = await run('readelf', ['--wide', '--dynamic', '--dyn-syms', addon])
    const all = (pattern) => [...stdout.matchAll(pattern)].map(([, match]) => match)

    const versions = all(/@GLIBC_([\d.]+)/g)
    t.true(versions.length > 0)
    t.deepEqual(versions.filter(isAboveFloor), [])
    // A function that the floor lacks links too: it just has no version. Node supplies its own.
    t.deepEqual(all(/GLOBAL +DEFAULT +UND (?!napi_|node_api_|uv_)([^@\s]+)$/gm), [])
    t.deepEqual(all(/Shared library: \[(?!lib(?:c|m|dl|pthread|rt)\.so|ld-linux)(.*)\]/g), [])
  })
}
