#!/usr/bin/env node
'use strict'

const { existsSync } = require('node:fs')
const path = require('node:path')

const root = path.join(__dirname, '..')

if (
  ['dist/cli/program.js', 'addon/binding.cjs'].every((file) => existsSync(path.join(root, file)))
) {
  // Signals are caught before anything else loads, so that an early one also ends with code 0.
  const stopSignal = require('../dist/cli/stop-signal.js').nextStopSignal()
  const { loadModule } = require('../dist/load-module.js')
  void loadModule(path.join(root, 'dist', 'cli', 'program.js')).runProgram(process.argv, stopSignal)
} else {
  console.error(
    `klamm: The package in ${root} has not been built. Run "npm run setup" in a clone of Klamm ` +
      '(it needs Rust), or install a tarball that "npm pack" made there.',
  )
  process.exitCode = 1
}
