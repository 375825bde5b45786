/** For a test that reads /proc or uses 127.0.0.2. Elsewhere ava reports it as skipped. */
export const onLinux = (test) => (process.platform === 'linux' ? test : test.skip)
