import { sideBySide } from '../support/ava-config.mjs'

export default sideBySide({
  files: ['__test__/long/**/*.test.mjs'],
  slowest: [
    'groups',
    'cluster-operations',
    'chaos',
    'copier',
    'cluster-commands',
    'packages',
    'connect',
    'compaction-kills',
    'records-peers',
  ],
  timeout: '15m',
})
