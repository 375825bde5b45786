// The worked example of docs/security.md, with this machine's addresses and folders put in.
import { copyFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Kafka, logLevel, Partitioners } from 'kafkajs'

import { reservePort } from '#dist/embed/reserve-port.js'
import { Authority } from '#scripts/certificates.js'
import { readPage } from '../../docs/pages.mjs'
import { scratchFolder } from '../../support/scratch-folder.mjs'
import { until } from '../../support/until.mjs'

const [zookeeperJaas, serverFile, adminFile, commands] = readPage('docs/security.md')
  .blocks.filter(({ marks }) => 'run by' in marks)
  .map(({ text }) => `${text}\n`)

export { zookeeperJaas }

/** Writes the files. `moreLines` go at the end of each broker's. */
export async function layOutExample(t, connect, moreLines = '') {
  const folder = scratchFolder(t)
  const ca = new Authority(scratchFolder(t))
  copyFileSync(ca.certificate, join(folder, 'ca.pem'))
  copyFileSync(ca.issue('broker').pem, join(folder, 'broker.pem'))
  const write = (name, text) => {
    writeFileSync(join(folder, name), text.replaceAll('/etc/klamm', folder))
    return join(folder, name)
  }
  const brokers = []
  for (const id of [1, 2, 3]) {
    const { port, release } = await reservePort()
    t.teardown(release)
    const address = `127.0.0.1:${port}`
    const dataDir = join(folder, `data-${id}`)
    const text = serverFile
      .replace('node.id=1', `node.id=${id}`)
      .replace('broker1:9093', address)
      .replace('/var/lib/klamm', dataDir)
      .replace(/(?<=zookeeper\.connect=).*/, connect)
    brokers.push({ id, address, dataDir, file: write(`${id}.properties`, text + moreLines) })
  }
  const admin = write('admin.properties', adminFile)
  const addresses = brokers.map(({ address }) => address)
  return {
    brokers,
    /** The words after `klamm` of each command, for `cliAt`. */
    commands: commands
      .split('\n')
      .filter((line) => line.includes('klamm '))
      .map((line) => line.split('klamm ')[1].replace(' -b broker1:9093', '').split(' '))
      .map((words) => [...words, '--command-config', admin])
      .map((words) =>
        words.map((word) => (word === 'shop.password' ? write(word, 'shop-secret') : word)),
      ),
    clientOf: (username, password = `${username}-secret`) =>
      new Kafka({
        brokers: addresses,
        ssl: ca.nodeOptions(),
        sasl: { mechanism: 'scram-sha-512', username, password },
        logLevel: logLevel.NOTHING,
        retry: { initialRetryTime: 50, maxRetryTime: 500, retries: 100 },
        connectionTimeout: 10_000,
        // KafkaJS would otherwise log in before each request of a session under 10 s.
        reauthenticationThreshold: 2000,
      }),
  }
}

/** The user `shop`: it writes in transactions, and reads what was committed in a group. */
export class Shop {
  #count = 0
  #committed = []
  #seen = new Set()

  constructor(t, kafka) {
    this.t = t
    this.kafka = kafka
  }

  /** Commits one record to each partition, and aborts another. */
  async write() {
    const producer = this.kafka.producer({
      transactionalId: 'shop.writer',
      createPartitioner: Partitioners.DefaultPartitioner,
    })
    await producer.connect()
    try {
      for (const ending of ['abort', 'commit']) {
        const messages = [0, 1, 2].map((partition) => ({ partition, value: `${this.#count++}` }))
        const transaction = await producer.transaction()
        await transaction.send({ topic: 'shop.orders', messages })
        await transaction[ending]()
        if (ending === 'commit') this.#committed.push(...messages.map(({ value }) => value))
      }
    } finally {
      await producer.disconnect()
    }
  }

  /** From the group's offsets on, so each record comes once in all. */
  async read() {
    const consumer = this.kafka.consumer({ groupId: 'shop.readers', maxWaitTimeInMs: 100 })
    const repeated = []
    await consumer.subscribe({ topic: 'shop.orders', fromBeginning: true })
    try {
      await consumer.run({
        eachMessage: async ({ message }) => {
          const value = String(message.value)
          if (this.#seen.has(value)) repeated.push(value)
          this.#seen.add(value)
        },
      })
      await until(() => this.#committed.every((value) => this.#seen.has(value)))
    } finally {
      await consumer.disconnect()
    }
    this.t.deepEqual([[...this.#seen].toSorted(), repeated], [this.#committed.toSorted(), []])
  }
}
