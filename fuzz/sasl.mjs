// What a client sends while it logs in, and the JAAS text that configures it. A parser may throw
// nothing but its own refusal.

import { JaasSyntaxError, parseJaasFile, parseJaasLine } from '#dist/security/sasl/jaas.js'
import { parseBearerMessage } from '#dist/security/sasl/oauthbearer-message.js'
import { parsePlainMessage } from '#dist/security/sasl/plain-message.js'
import { SaslRefusal } from '#dist/security/sasl/mechanism-server.js'
import { parseClientFinal, parseClientFirst } from '#dist/security/sasl/scram-messages.js'

function tryEach(parsers, input, Refusal) {
  for (const parse of parsers) {
    try {
      parse(input)
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
    }
  }
}

export function fuzz(input) {
  const parsers = [parsePlainMessage, parseClientFirst, parseClientFinal, parseBearerMessage]
  tryEach(parsers, input, SaslRefusal)
  tryEach([parseJaasLine, parseJaasFile], input.toString(), JaasSyntaxError)
}
