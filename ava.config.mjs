export default {
  files: ['__test__/**/*.test.mjs', '!__test__/interop/**', '!__test__/long/**'],
  // The addon starts threads and tests signal their own process, so each file gets a process.
  workerThreads: false,
  timeout: '2m',
}
