import { join } from 'node:path'
import { reservePort } from '#dist/embed/reserve-port.js'
import { EmbeddedStore } from '#dist/native/embedded-store.js'
import { randomUuid } from '#dist/protocol/uuid.js'
import { TestBroker } from './broker.mjs'
import { scratchFolder } from './scratch-folder.mjs'
import { until } from './until.mjs'

/**
 * Runs brokers with ids from 1 on the test's own thread, over one embedded store, until the test
 * ends. `config` is every broker's settings, or a function from a broker's id to its settings. A
 * listener's port 0 becomes a port that the broker keeps. `topics` is as for `startBroker`.
 */
export async function startTestCluster(t, { brokers = 3, topics = {}, ...options } = {}) {
  const folder = scratchFolder(t)
  const store = await EmbeddedStore.open(join(folder, 'metadata.redb'), randomUuid())
  const cluster = new TestCluster(folder, store, options)
  t.teardown(() => cluster.close())
  // One at a time, so that broker 1 is the first controller.
  for (let count = 0; count < brokers; count++) await cluster.addBroker()
  await cluster.createTopics(topics)
  return cluster
}

class TestCluster {
  /** By id, from 1. Those that are down are included. */
  brokers = []
  #folder
  #options
  #ports = []

  constructor(folder, store, options) {
    this.#folder = folder
    this.store = store
    this.#options = options
  }

  get liveBrokers() {
    return this.brokers.filter((broker) => broker.isRunning)
  }

  get bootstrapServers() {
    return this.brokers.map((broker) => broker.address)
  }

  /** The oldest image among the live brokers: all of them know what it says. */
  get image() {
    const images = this.liveBrokers.map((broker) => broker.server.metadata.image)
    return images.toSorted((a, b) => a.offset - b.offset)[0]
  }

  broker(id) {
    return this.brokers[id - 1]
  }

  /** Resolves to the next broker, once every live one knows it. */
  async addBroker(ownConfig = {}) {
    const id = this.brokers.length + 1
    const { config: common = {}, ...options } = this.#options
    const config = {
      'node.id': id,
      listeners: 'PLAINTEXT://127.0.0.1:0',
      ...(typeof common === 'function' ? common(id) : common),
      ...ownConfig,
    }
    const openSession = () => this.store.connect()
    const dataDir = join(this.#folder, `broker-${id}`)
    const broker = new TestBroker(dataDir, { ...options, config, openSession })
    broker.id = id
    this.brokers.push(broker)
    await broker.start({ listeners: await this.#withKeptPorts(config.listeners) })
    await this.#untilAllKnow(broker)
    return broker
  }

  async createTopics(topics) {
    const [broker] = this.liveBrokers
    await broker.server.createTopics(topics)
    await this.#untilAllKnow(broker)
  }

  partition(topic, index = 0) {
    return this.image?.topicByName(topic)?.partitions[index]
  }

  /** Resolves to the partition, once `predicate` holds for it in `image`. */
  async until(topic, index, predicate) {
    let partition
    try {
      await until(() => (partition = this.partition(topic, index)) && predicate(partition))
      return partition
    } catch (cause) {
      const last = JSON.stringify(partition)
      throw new Error(`${topic}-${index} stayed at ${last}, waiting for ${predicate}`, { cause })
    }
  }

  /** Waits until a broker that runs leads the partition. */
  async leaderOf(topic, index = 0) {
    const { leader } = await this.until(topic, index, (it) => this.broker(it.leader)?.isRunning)
    return this.broker(leader)
  }

  async close() {
    await Promise.all(this.brokers.map((broker) => broker.kill()))
    await this.store.close()
    for (const port of this.#ports.splice(0)) port.release()
  }

  async #untilAllKnow(broker) {
    const { offset } = broker.server.metadata.image
    await until(() => this.image.offset >= offset)
  }

  async #withKeptPorts(listeners) {
    const keep = async (listener) => {
      if (!listener.endsWith(':0')) return listener
      const reserved = await reservePort()
      this.#ports.push(reserved)
      return listener.replace(/0$/, reserved.port)
    }
    return (await Promise.all(listeners.split(',').map(keep))).join()
  }
}
