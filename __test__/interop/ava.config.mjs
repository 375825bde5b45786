export default {
  files: ['__test__/interop/**/*.test.mjs'],
  workerThreads: false,
  // Each file starts JVMs, which already use more than one core.
  concurrency: 2,
  // The first run downloads Kafka's jars.
  timeout: '10m',
}
