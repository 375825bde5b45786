import { startBroker } from '#dist/index.js'
import { runJava } from '#scripts/jvm/tools.js'

/** Starts a broker for one test. */
export async function startWithTool(t, mainClass, topics) {
  const broker = await startBroker({ topics })
  t.teardown(() => broker.stop())
  return toolAt(t, mainClass, broker.bootstrapServers[0])
}

/** `run` gives a tool's output, and `fail` its complaint. */
export function toolAt(t, mainClass, address, subcommand = []) {
  const start = (line) =>
    runJava(mainClass, [...subcommand, '--bootstrap-server', address, ...line.split(' ')])
  return {
    address,
    run: async (line) => {
      const { code, stdout, stderr } = await start(line)
      t.is(code, 0, stdout + stderr)
      return stdout
    },
    fail: async (line) => {
      const { code, stdout, stderr } = await start(line)
      t.is(code, 1, stdout + stderr)
      return stdout + stderr
    },
  }
}
