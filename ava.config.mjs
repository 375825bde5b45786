import { sideBySide } from './__test__/support/ava-config.mjs'

export default sideBySide({
  files: ['__test__/**/*.test.mjs', '!__test__/{interop,long,release}/**'],
  filesPerCore: 2,
  slowest: ['bench/bench', 'cli/commands', 'simulator/simulator', 'server/crash'],
  timeout: '2m',
})
