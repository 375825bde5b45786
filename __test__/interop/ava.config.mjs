import { sideBySide } from '../support/ava-config.mjs'

export default sideBySide({
  files: ['__test__/interop/**/*.test.mjs'],
  filesPerCore: 1.5,
  // Operations and chaos are kept apart: a starved cluster under traffic retries, and so needs more.
  slowest: [
    'cluster/operations',
    'oracle/oracle',
    'clients/java-groups',
    'zookeeper/sessions',
    'zookeeper/servers',
    'oracle/secured',
    'cluster/chaos',
    'commands',
    'cluster/command-line',
    'tools/config-command',
    'console/pages',
  ],
  // The first run downloads Kafka's jars.
  timeout: '10m',
})
