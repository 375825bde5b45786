import { join } from 'node:path'
import type { Writable } from 'node:stream'
import { barrierFor } from './barrier.js'
import type { BrokerThread, Member } from './member.js'
import type { Ending } from './messages.js'
import { ServiceThread } from './service-thread.js'

/** One broker or a cluster in this process, as the test kit sees either. */
export interface Deployment {
  readonly members: readonly Member[]
  readonly dataDir: string
  /** How far every broker's clock is ahead, and so will be that of one that starts. */
  clockAheadMs: number
  start(): Promise<void>
  /** Stops everything at once, and keeps the threads and the ports for `relaunch`. */
  halt(discardsData: boolean): Promise<void>
  /** With a folder, it starts there as it did the first time. */
  relaunch(newDataDir?: string): Promise<void>
  /** It may be called again, and during any other call. */
  stop(): Promise<void>
}

export function spawnBroker(title: string, logOutput: Writable): BrokerThread {
  return new ServiceThread({ title, entryFile: join(__dirname, 'broker-worker.js'), logOutput })
}

/** No broker hands over: those that could take its partitions are stopping too. */
export async function stopTogether(members: readonly Member[], ending: Ending): Promise<void> {
  const barrier = barrierFor(members.filter(({ running }) => running).length)
  const stop = (thread: BrokerThread) => thread.stop({ ...ending, barrier })
  const ends = await Promise.allSettled(
    members.map((member) => (ending.keepsThread ? member.end(stop) : member.endForGood(stop))),
  )
  for (const end of ends) if (end.status === 'rejected') throw end.reason
}
