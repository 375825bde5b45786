// A Verdaccio on loopback. It has no uplink, so an install gets only what a test has put there.

import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { ROOT } from '../support/node-process.mjs'
import { until } from '../support/until.mjs'
import { npmTool, run } from './tools.mjs'

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'))

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

/** It starts with Klamm's dependencies. `env` points npm at it, and away from the user's settings. */
export async function startRegistry() {
  const verdaccio = await npmTool('verdaccio@6.8', 'verdaccio')
  const folder = mkdtempSync(join(tmpdir(), 'klamm-test-'))
  const address = `127.0.0.1:${await freePort()}`
  const url = `http://${address}/`
  const config = {
    storage: './storage',
    listen: address,
    max_body_size: '50mb',
    web: { enable: false },
    auth: { htpasswd: { file: './htpasswd' } },
    uplinks: {},
    packages: { '**': { access: '$all', publish: '$all' } },
    log: { type: 'stdout', level: 'fatal' },
  }
  writeFileSync(join(folder, 'config.yaml'), JSON.stringify(config))
  // npm publishes only with a token, though this registry asks for none.
  writeFileSync(join(folder, '.npmrc'), `//${address}/:_authToken=none\n`)
  const env = {
    HOME: folder,
    npm_config_registry: url,
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  }

  const child = spawn(process.execPath, [verdaccio, '--config', join(folder, 'config.yaml')], {
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  const ended = once(child, 'close')
  const stop = async () => {
    child.kill('SIGKILL')
    await ended
    rmSync(folder, { recursive: true, force: true })
  }
  try {
    await until(() => {
      if (child.exitCode !== null) throw new Error('Verdaccio has ended')
      return fetch(`${url}-/ping`).catch(() => false)
    }, 100)
    for (const dependency of dependencyFolders()) await upload(url, dependency)
  } catch (error) {
    await stop()
    throw error
  }
  const publish = (tarball) =>
    run('npm', ['publish', '--registry', url, tarball], {
      cwd: folder,
      env: { ...env, PATH: process.env.PATH },
    })
  return { env, publish, stop }
}

/** One folder for each version that the lockfile has for users. */
function dependencyFolders() {
  const entries = Object.entries(readJson(join(ROOT, 'package-lock.json')).packages)
    .filter(([path, entry]) => path !== '' && !(entry.dev || entry.devOptional || entry.optional))
    .map(([path, { version }]) => [`${path.split('node_modules/').at(-1)}@${version}`, path])
  return [...new Map(entries).values()].map((path) => join(ROOT, path))
}

/** `npm publish` would take a second for each, and heed the package's own scripts and settings. */
async function upload(url, folder) {
  const manifest = readJson(join(folder, 'package.json'))
  const { name, version } = manifest
  const args = ['-cz', '--exclude', 'node_modules', '-C', dirname(folder), basename(folder)]
  const { stdout: bytes } = await run('tar', args, { encoding: 'buffer', maxBuffer: 50 << 20 })
  const file = `${basename(name)}-${version}.tgz`
  const shasum = createHash('sha1').update(bytes).digest('hex')
  const response = await fetch(url + name.replace('/', '%2f'), {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      name,
      'dist-tags': { latest: version },
      versions: {
        [version]: { ...manifest, dist: { shasum, tarball: `${url}${name}/-/${file}` } },
      },
      _attachments: { [file]: { data: bytes.toString('base64'), length: bytes.length } },
    }),
  })
  if (!response.ok) throw new Error(`The registry refused ${name}: ${await response.text()}`)
}
