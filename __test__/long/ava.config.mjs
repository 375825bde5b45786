import { sideBySide } from '../support/ava-config.mjs'

export default sideBySide({
  files: ['__test__/long/**/*.test.mjs'],
  filesPerCore: 1.5,
  // Clusters under traffic are kept apart: a starved one retries, and so needs more.
  slowest: [
    'groups',
    'chaos',
    'packages',
    'compaction-kills',
    'cluster-operations',
    'embed-leaks',
    'examples',
    'records-peers',
    'copier',
    'manual',
    'cluster-commands',
    'console',
    'connect',
  ],
  timeout: '15m',
})
