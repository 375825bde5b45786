export default {
  files: ['__test__/**/*.test.mjs', '!__test__/{interop,long,release}/**'],
  // The addon starts threads and tests signal their own process, so each file gets a process.
  workerThreads: false,
  timeout: '2m',
}
