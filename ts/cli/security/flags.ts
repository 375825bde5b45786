// The flags with which every command reaches a secured listener.
import { InvalidArgumentError, Option } from 'commander'
import { SASL_MECHANISMS } from '../../security/sasl/mechanisms.js'

export interface SecurityFlags {
  readonly commandConfig?: string
  readonly tls?: boolean
  readonly tlsCa?: string
  readonly tlsCert?: string
  readonly tlsKey?: string
  readonly saslUser?: string
  readonly saslMechanism?: string
  readonly saslPasswordFile?: string
}

export function securityOptions(): Option[] {
  return [
    new Option('--command-config <file>', "Kafka's client settings; the flags below win").env(
      'KLAMM_COMMAND_CONFIG',
    ),
    new Option('--tls', 'use TLS, as every --tls-* flag does'),
    new Option('--tls-ca <file>', 'trust only the certificates in this PEM file'),
    new Option('--tls-cert <file>', "this client's certificate, in PEM"),
    new Option('--tls-key <file>', 'its key, unless that is in the same file'),
    new Option('--sasl-user <name>', 'log in, with the password in KLAMM_PASSWORD or asked for'),
    new Option('--sasl-password-file <file>', 'has the password or token; - is standard input'),
    new Option(
      '--sasl-mechanism <name>',
      `${SASL_MECHANISMS.join(', ')} (default: SCRAM-SHA-256)`,
    ).argParser(choiceInAnyCase(SASL_MECHANISMS)),
  ].map((option) => option.helpGroup('Security options:'))
}

export function choiceInAnyCase<Choice extends string>(choices: readonly Choice[]) {
  return (text: string): Choice => {
    const choice = choices.find((one) => one.toLowerCase() === text.toLowerCase())
    if (choice !== undefined) return choice
    throw new InvalidArgumentError(`It must be one of ${choices.join(', ')}.`)
  }
}
