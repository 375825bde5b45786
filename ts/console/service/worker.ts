// The entry point of the console's thread.
import { parentPort, workerData } from 'node:worker_threads'
import type { Call } from '../messages.js'
import { ConsoleService } from './service.js'

const service = new ConsoleService(workerData)

parentPort?.on('message', (call: Call) => {
  void service.reply(call).then((reply) => parentPort?.postMessage(reply, [reply.body.buffer]))
})
