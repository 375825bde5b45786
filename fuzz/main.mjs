// Runs libFuzzer on each target under a memory cap: natively for Rust, through Jazzer.js otherwise.

import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

import { Argument, program } from 'commander'

import { SEEDS } from './seeds.mjs'

const WORK_DIR = 'target/fuzz'
const RUST_TARGETS = ['frames', 'batches']
const JAZZER = '@jazzer.js/core@4.0.0'
const LIMITS = ['-rss_limit_mb=1024', '-timeout=30', '-max_len=8192', '-print_final_stats=1']
/** What cargo-fuzz passes, less the sanitizer, which needs a nightly compiler. */
const RUST_FLAGS = [
  '-Cpasses=sancov-module',
  '-Cllvm-args=-sanitizer-coverage-level=4',
  '-Cllvm-args=-sanitizer-coverage-inline-8bit-counters',
  '-Cllvm-args=-sanitizer-coverage-pc-table',
  '-Cllvm-args=-sanitizer-coverage-trace-compares',
  '-Cdebug-assertions',
  '-Coverflow-checks',
]

function run([command, ...args], env) {
  return (
    spawnSync(command, args, { stdio: 'inherit', env: { ...process.env, ...env } }).status === 0
  )
}

function commandOf(target, corpus) {
  if (!RUST_TARGETS.includes(target)) {
    const jazzer = ['npx', '--yes', `--package=${JAZZER}`, 'jazzer', `fuzz/${target}.mjs`, corpus]
    const mode = target === 'broker' ? [] : ['--sync']
    return [
      ...jazzer,
      ...mode,
      '--includes=dist/',
      '--disableBugDetectors=.*',
      '--timeout=30000',
      '--',
    ]
  }
  // Naming the host keeps the flags from build scripts, which have no libFuzzer to link.
  const build = ['--release', '--target=host-tuple', `--target-dir=${WORK_DIR}`, '--features=link']
  const flags = `--config=build.rustflags=${JSON.stringify(RUST_FLAGS)}`
  const noLto = '--config=profile.release.lto="off"'
  return [
    'cargo',
    'run',
    '-p',
    'klamm-fuzz',
    `--bin=${target}`,
    ...build,
    flags,
    noLto,
    '--',
    corpus,
  ]
}

function fuzz(target, seconds) {
  const corpus = join(WORK_DIR, 'corpus', target)
  mkdirSync(corpus, { recursive: true })
  for (const [at, seed] of SEEDS[target]().entries())
    writeFileSync(join(corpus, `seed-${at}`), seed)
  const scratch = mkdtempSync(join(tmpdir(), 'klamm-fuzz-'))
  const flags = [`-max_total_time=${seconds}`, `-artifact_prefix=${WORK_DIR}/${target}-`, ...LIMITS]
  const isClean = run([...commandOf(target, corpus), ...flags], { TMPDIR: scratch })
  rmSync(scratch, { recursive: true })
  console.log(`${target}: ${isClean ? 'no finding' : `failed; any input is in ${WORK_DIR}`}`)
  if (!isClean) process.exitCode = 1
}

program
  .name('npm run fuzz --')
  .addArgument(new Argument('[targets...]').choices(Object.keys(SEEDS)).default(Object.keys(SEEDS)))
  .option('--seconds <n>', 'for each target', '600')
  .action((targets, { seconds }) => targets.forEach((target) => fuzz(target, seconds)))
  .parse()
