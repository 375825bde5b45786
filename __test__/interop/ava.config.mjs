import { sideBySide } from '../support/ava-config.mjs'

export default sideBySide({
  files: ['__test__/interop/**/*.test.mjs'],
  slowest: [
    'oracle/oracle',
    'clients/java-groups',
    'cluster/operations',
    'oracle/secured',
    'cluster/chaos',
    'commands',
    'tools/config-command',
    'zookeeper/sessions',
    'zookeeper/servers',
    'cluster/command-line',
    'console/pages',
  ],
  // The first run downloads Kafka's jars.
  timeout: '10m',
})
