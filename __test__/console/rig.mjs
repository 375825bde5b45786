// Brokers with a console, and a stand-in for the browser that calls it.
import assert from 'node:assert/strict'
import * as http from 'node:http'
import * as https from 'node:https'
import { text } from 'node:stream/consumers'

import { openConsole } from '#dist/console/site.js'

import { startTestBroker } from '../support/broker.mjs'

export const CONSOLE_SETTINGS = {
  'klamm.http.listener': '127.0.0.1:0',
  'group.initial.rebalance.delay.ms': 0,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
}

export async function startConsole(t, { config, ...options } = {}) {
  const settings = { ...CONSOLE_SETTINGS, ...config }
  const broker = await startTestBroker(t, { ...options, openConsole, config: settings })
  return { broker, page: new Page(broker.server.httpAddress) }
}

/** It keeps one cookie. With `ca` it speaks HTTPS. */
export class Page {
  cookie = ''

  constructor(address, { headers = {}, ca } = {}) {
    this.address = address
    this.headers = headers
    this.ca = ca
  }

  /** Gives `{ status, headers, body }`. Unlike fetch, node:http lets it choose the Host header. */
  request(path, { method = 'GET', headers, body } = {}) {
    const [scheme, { request }] = this.ca ? ['https', https] : ['http', http]
    const options = { method, ca: this.ca, servername: '', agent: false, path }
    options.headers = { cookie: this.cookie, ...this.headers, ...headers }
    return new Promise((resolve, reject) => {
      const onResponse = (response) => {
        const { statusCode: status, headers: answered } = response
        this.cookie = answered['set-cookie']?.[0].split(';')[0] ?? this.cookie
        text(response).then((all) => resolve({ status, headers: answered, body: all }), reject)
      }
      request(`${scheme}://${this.address}`, options, onResponse).on('error', reject).end(body)
    })
  }

  async post(route, request = {}, headers = {}) {
    const answer = await this.request(`/api/${route}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: typeof request === 'string' ? request : JSON.stringify(request),
    })
    return { ...answer, json: JSON.parse(answer.body) }
  }

  /** It must succeed. */
  async call(route, request) {
    const { status, json, body } = await this.post(route, request)
    assert.equal(status, 200, `${route}: ${body}`)
    return json
  }

  /** It must fail. Gives `code: message`. */
  async failure(route, request, headers) {
    const { status, json, body } = await this.post(route, request, headers)
    assert.ok(status >= 400, `${route}: ${body}`)
    return `${json.error.code}: ${json.error.message}`
  }

  /** Every page of a scan, up to its end. */
  async scan(query) {
    const pages = [await this.call('records', query)]
    for (let { cursor } = pages[0]; cursor !== null; { cursor } = pages.at(-1)) {
      pages.push(await this.call('records', { ...query, cursor }))
    }
    return pages
  }
}

export const base64 = (bytes) => Buffer.from(bytes).toString('base64')
export const bytesOf = (shown) => shown && Buffer.from(shown.base64, 'base64')
export const valuesIn = (...pages) =>
  pages.flatMap(({ records }) => records.map(({ value }) => String(bytesOf(value))))
