export default {
  files: ['__test__/release/**/*.test.mjs'],
  workerThreads: false,
  concurrency: 1,
  // An install from git compiles the addon from nothing.
  timeout: '30m',
}
