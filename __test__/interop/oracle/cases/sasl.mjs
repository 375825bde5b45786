// On a listener without SASL. Logins are compared by security/sasl/login-suite.mjs.

import { SaslAuthenticateApi, SaslHandshakeApi } from '#dist/protocol/generated/apis.js'

export const FILES = [
  [SaslHandshakeApi, { mechanism: 'PLAIN' }],
  [SaslAuthenticateApi, { authBytes: Buffer.from('\0alice\0secret') }],
].map(([api, request]) => ({
  api,
  cases: [
    {
      title: 'is out of place on a listener without SASL',
      errors: ['ILLEGAL_SASL_STATE'],
      run: (broker, version) => broker.ask(api, version, request),
    },
  ],
}))
