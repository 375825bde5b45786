import { resolve } from 'node:path'
import { StartError } from '../../config/start-error.js'
import { quoted } from '../../logging/printable.js'
import type { Deployment } from '../deployment.js'
import { InTurn } from '../in-turn.js'
import { askAll, type Member } from '../member.js'
import type { CheckedOptions } from '../options.js'
import { DEADLINE_MS, NotYet, poll } from '../poll.js'
import { makeTemporaryFolder, removeTemporaryFolder } from '../temporary-folder.js'
import type * as Snapshot from './snapshot.js'

const snapshots = (): typeof Snapshot => require('./snapshot.js')

/** A cluster's have `brokers`. */
type Options = CheckedOptions & { readonly brokers?: number }

/** A new temporary folder, with what the option `snapshot` has put there. */
interface Origin {
  readonly dataDir: string
  readonly clockAheadMs: number
}

/** A deployment and its data folder: their start, their reset, their snapshot and their end. */
export class Workspace<Running extends Deployment = Deployment> {
  readonly #turns = new InTurn()
  /** Undefined if the folder is the user's. */
  #temporary: string | undefined
  /** Of the folders that resets have left. */
  #removals: Promise<unknown> = Promise.resolve()
  #stopping: Promise<void> | undefined

  private constructor(
    readonly deployment: Running,
    private readonly options: Options,
    temporary: string | undefined,
  ) {
    this.#temporary = temporary
  }

  /** After a rejection, no thread and no temporary folder is left. */
  static async start<Given extends Options, Running extends Deployment>(
    given: Given,
    deploy: (options: Given) => Running,
  ): Promise<Workspace<Running>> {
    const { dataDir, settings, snapshot } = given
    const options = { ...given, snapshot: snapshot && resolve(snapshot) }
    const isKept = (dataDir ?? settings['log.dirs'] ?? settings['log.dir']) !== undefined
    if (isKept && snapshot !== undefined) {
      throw new StartError(
        'A snapshot is copied to a temporary folder. Remove dataDir and log.dirs.',
      )
    }
    const origin = isKept ? undefined : await originOf(options)
    let deployment: Running | undefined
    try {
      deployment = deploy({
        ...options,
        dataDir: origin?.dataDir ?? dataDir,
        isFolderTemporary: !isKept,
      })
      deployment.clockAheadMs = origin?.clockAheadMs ?? 0
      await deployment.start()
      if (snapshot !== undefined) await emptyGroups(deployment)
      return new Workspace(deployment, options, origin?.dataDir)
    } catch (error) {
      await deployment?.stop().catch(() => undefined)
      if (origin !== undefined) await removeTemporaryFolder(origin.dataDir)
      throw error
    }
  }

  /** Once the resets and snapshots that have been asked for are done. */
  async members(): Promise<readonly Member[]> {
    await this.#turns.passed
    return this.deployment.members
  }

  /** One broker's clock would delete records that brokers in other processes still serve. */
  checkClockMayAdvance(): void {
    if (this.#usesZooKeeper) {
      throw new Error('advanceClock() would age the data of the cluster that is in ZooKeeper.')
    }
  }

  reset(): Promise<void> {
    return this.#alone('reset', async () => {
      const { deployment } = this
      const old = this.#temporary
      if (old === undefined) {
        const folder = quoted(deployment.dataDir)
        throw new Error(`reset() would delete what ${folder} holds. It needs a temporary folder.`)
      }
      const { dataDir, clockAheadMs } = await originOf(this.options)
      this.#temporary = dataDir
      try {
        await deployment.halt(true)
        deployment.clockAheadMs = clockAheadMs
        await deployment.relaunch(dataDir)
        if (this.options.snapshot !== undefined) await emptyGroups(deployment)
      } finally {
        // The next test need not wait for it. What cannot be removed is tried again at the exit.
        this.#removals = this.#removals
          .then(() => removeTemporaryFolder(old))
          .catch(() => undefined)
      }
    })
  }

  snapshot(target: string): Promise<void> {
    const path = resolve(target)
    return this.#alone('snapshot', async () => {
      const { deployment } = this
      const { dataDir, clockAheadMs } = deployment
      const folder = await snapshots().checkTarget(path, dataDir)
      await deployment.halt(false)
      const manifest = { brokers: this.options.brokers ?? null, clockAheadMs }
      await snapshots()
        .saveSnapshot(folder, dataDir, manifest)
        .finally(() => deployment.relaunch())
    })
  }

  /** It may be called again. */
  stop(): Promise<void> {
    const stop = () =>
      this.deployment.stop().finally(async () => {
        await this.#removals
        if (this.#temporary !== undefined) await removeTemporaryFolder(this.#temporary)
      })
    return (this.#stopping ??= this.#turns.isIdle ? stop() : this.#turns.take(stop))
  }

  get #usesZooKeeper(): boolean {
    return Boolean(this.options.settings['zookeeper.connect']?.trim())
  }

  /** Behind what has been asked of each broker, and before what is asked of it next. */
  async #alone(method: string, step: () => Promise<void>): Promise<void> {
    if (this.#stopping !== undefined) throw new Error(`${method}() was called after stop().`)
    if (this.#usesZooKeeper) {
      throw new Error(`${method}() cannot reach the metadata, which is in ZooKeeper.`)
    }
    const { members } = this.deployment
    await InTurn.takeAll([this.#turns, ...members.map(({ turns }) => turns)], step)
  }
}

/** The members in a snapshot never come back to its copy, and a rebalance would wait for them. */
async function emptyGroups({ members }: Deployment): Promise<void> {
  await poll("The snapshot's groups were not loaded", DEADLINE_MS, async () => {
    const answers = await askAll(members, ({ calls }) => calls.call('emptyGroups'))
    return [...answers.values()].every(Boolean) || new NotYet('A coordinator gives no answer.')
  })
}

async function originOf({ snapshot, brokers }: Options): Promise<Origin> {
  const dataDir = makeTemporaryFolder()
  if (snapshot === undefined) return { dataDir, clockAheadMs: 0 }
  try {
    const saved = await snapshots().restoreSnapshot(snapshot, dataDir)
    if ((saved.brokers ?? undefined) === brokers)
      return { dataDir, clockAheadMs: saved.clockAheadMs }
    const call =
      saved.brokers === null ? 'startBroker()' : `startCluster({ brokers: ${saved.brokers} })`
    throw new StartError(
      `The snapshot ${quoted(snapshot)} was made by ${call}, and needs the same.`,
    )
  } catch (error) {
    await removeTemporaryFolder(dataDir)
    throw error
  }
}
