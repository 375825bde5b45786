import { get } from 'node:http'

import { reservePort, type ReservedPort } from '#dist/embed/reserve-port.js'

import type { Settings } from './contenders.js'

export const HTTP_LISTENER = 'klamm.http.listener'

const INTERVAL_MS = 1000
const HOST = '127.0.0.1'

/** Reads each Klamm broker's /metrics every second, so that every figure includes their cost. */
export class Scraper {
  /** Those read to their end. */
  scrapes = 0
  isPaused = false
  readonly #ports: ReservedPort[]
  readonly #busyPorts = new Set<number>()
  readonly #timer = setInterval(() => this.#scrapeAll(), INTERVAL_MS).unref()
  #refusal: string | undefined

  private constructor(ports: ReservedPort[]) {
    this.#ports = ports
  }

  static async start(brokers: number): Promise<Scraper> {
    return new Scraper(await Promise.all(Array.from({ length: brokers }, reservePort)))
  }

  /** One for each broker. */
  get settings(): Settings[] {
    return this.#ports.map(({ port }) => ({ [HTTP_LISTENER]: `${HOST}:${port}` }))
  }

  /** Throws if a broker has refused a scrape. */
  stop(): void {
    clearInterval(this.#timer)
    for (const { release } of this.#ports.splice(0)) release()
    if (this.#refusal !== undefined) throw new Error(`/metrics answered ${this.#refusal}`)
  }

  #scrapeAll(): void {
    if (this.isPaused) return
    for (const { port } of this.#ports) {
      if (this.#busyPorts.has(port)) continue
      this.#busyPorts.add(port)
      get({ host: HOST, port, path: '/metrics' }, (response) => {
        if (response.statusCode !== 200) this.#refusal = response.statusMessage
        response.on('end', () => this.scrapes++).resume()
      })
        // Some loads kill and freeze brokers.
        .on('error', () => undefined)
        .on('close', () => this.#busyPorts.delete(port))
    }
  }
}
