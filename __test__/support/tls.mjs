import { X509Certificate } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

import { ApiVersionsApi } from '#dist/protocol/generated/apis.js'
import { Authority, openssl } from '#scripts/certificates.js'
import { startTestBroker } from './broker.mjs'
import { until } from './until.mjs'

/** An authority and a broker's certificate, for all tests of a file. */
export function certificatesFor(test) {
  const folder = mkdtempSync(join(tmpdir(), 'klamm-tls-'))
  test.after.always(() => rmSync(folder, { recursive: true, force: true }))
  const authority = new Authority(folder)
  const own = authority.issue('broker')
  const start = (t, config = {}, options = {}) =>
    startTestBroker(t, {
      ...options,
      config: {
        listeners: 'SSL://127.0.0.1:0',
        'inter.broker.listener.name': 'SSL',
        ...authority.settings(own),
        ...config,
      },
    })
  /** Resolves once a request has been answered, since TLS 1.3 refuses a certificate only then. */
  const greet = async (broker, identity, tls = {}, address = broker.address) => {
    const client = await broker.connect(address, {
      tls: { ...authority.nodeOptions(identity), ...tls },
    })
    await client.send(ApiVersionsApi, 3, { clientSoftwareName: 'a', clientSoftwareVersion: '1' })
    return client
  }
  /** `openssl req` makes nothing that lasts less than a day. */
  const issueExpired = async (name, options) => {
    const { key, certificate, pem } = authority.issue(name, options)
    const request = `${certificate}.csr`
    const copy = ['-copy_extensions', 'copy']
    openssl('x509', '-x509toreq', '-in', certificate, '-key', key, ...copy, '-out', request)
    const issuer = ['-CA', authority.certificate, '-CAkey', join(folder, 'authority.key')]
    openssl('x509', '-req', '-in', request, ...issuer, ...copy, '-days', '0', '-out', certificate)
    writeFileSync(pem, Buffer.concat([readFileSync(key), readFileSync(certificate)]))
    const { validTo } = new X509Certificate(readFileSync(certificate))
    await until(() => Date.now() > Date.parse(validTo) + 1000, 50)
    return { key, certificate, pem }
  }
  return { folder, authority, own, start, greet, issueExpired }
}

/** Resolves to the first line of the broker's log whose cause matches. */
export const loggedCause = (broker, pattern) =>
  until(() => broker.logs.find(({ cause }) => pattern.test(cause ?? '')))
