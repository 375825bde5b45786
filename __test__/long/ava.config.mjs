export default {
  files: ['__test__/long/**/*.test.mjs'],
  workerThreads: false,
  concurrency: 1,
  timeout: '10m',
}
