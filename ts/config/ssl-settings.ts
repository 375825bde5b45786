import { principalRules } from './principal-rules.js'
import type { Setting } from './setting.js'
import {
  boolean,
  inAnyCase,
  listOf,
  listOfChoices,
  oneOf,
  optionalText,
  password,
  type ValueType,
} from './value-types.js'

const storeType = {
  ...oneOf('JKS', 'PKCS12', 'PEM'),
  parse: (text: string) => oneOf('JKS', 'PKCS12', 'PEM').parse(text.toUpperCase()),
}

const hostCheck: ValueType<boolean> = {
  kind: 'string',
  expected: 'https or empty',
  parse: (text) => (/^(https)?$/i.test(text) ? text !== '' : undefined),
}

/** For a setting that chooses among parts of Java: only what asks for nothing special will do. */
function javaOnly(...usual: string[]): ValueType<string> {
  return {
    kind: 'string',
    expected: `${[...usual, 'empty'].join(' or ')}, since Klamm's TLS is not Java's`,
    parse: (text) => ['', ...usual].find((it) => it.toLowerCase() === text.toLowerCase()),
  }
}

const NO_CHOICE = 'Accepted only where it asks for nothing special.'

export const SSL_SETTINGS = {
  'ssl.keystore.type': {
    type: storeType,
    default: 'JKS',
    perListener: true,
    meaning:
      '`PEM` or `PKCS12`. `JKS` opens a PKCS#12 file, as it does in Java. See [TLS](security.md#tls).',
  },
  'ssl.keystore.location': {
    type: optionalText,
    default: '',
    perListener: true,
    meaning: "The file with the broker's key and certificate. It is read again when it changes.",
  },
  'ssl.keystore.password': {
    type: password,
    default: '',
    perListener: true,
    meaning: 'Opens a PKCS#12 key store.',
  },
  'ssl.keystore.key': {
    type: password,
    default: '',
    perListener: true,
    meaning: 'The private key as PEM, in place of a file.',
  },
  'ssl.keystore.certificate.chain': {
    type: password,
    default: '',
    perListener: true,
    meaning: 'Its certificate and the issuers as PEM, in place of a file.',
  },
  'ssl.key.password': {
    type: password,
    default: '',
    perListener: true,
    meaning: 'Opens an encrypted PEM key.',
  },
  'ssl.truststore.type': {
    type: storeType,
    default: 'JKS',
    perListener: true,
    meaning: 'As `ssl.keystore.type`.',
  },
  'ssl.truststore.location': {
    type: optionalText,
    default: '',
    perListener: true,
    meaning: 'The file with the certificates to trust. It is read again when it changes.',
  },
  'ssl.truststore.password': {
    type: password,
    default: '',
    perListener: true,
    meaning: 'Opens a PKCS#12 trust store.',
  },
  'ssl.truststore.certificates': {
    type: password,
    default: '',
    perListener: true,
    meaning: 'The certificates to trust as PEM, in place of a file.',
  },
  'ssl.client.auth': {
    type: inAnyCase(oneOf('none', 'requested', 'required')),
    default: 'none',
    perListener: true,
    meaning:
      "Whether clients show a certificate. SASL_SSL heeds it only with the listener's prefix.",
  },
  'ssl.principal.mapping.rules': {
    type: principalRules,
    default: 'DEFAULT',
    perListener: true,
    meaning: "Turns the subject of a client's certificate into its user name.",
  },
  'ssl.enabled.protocols': {
    type: listOfChoices('TLSv1.3', 'TLSv1.2', 'TLSv1.1', 'TLSv1', 'SSLv3', 'SSLv2Hello'),
    default: 'TLSv1.2,TLSv1.3',
    perListener: true,
    meaning: 'Versions before 1.2 stay off, with a warning.',
  },
  'ssl.protocol': {
    type: oneOf('TLSv1.3', 'TLSv1.2', 'TLS'),
    default: 'TLSv1.3',
    perListener: true,
    meaning: 'Accepted for Kafka. `ssl.enabled.protocols` decides.',
  },
  'ssl.cipher.suites': {
    type: listOf('a list of cipher suites', (name) => /^(TLS|SSL)_\w+$/.exec(name)?.[0]),
    default: '',
    perListener: true,
    meaning: "By Java's names, the preferred first. Empty allows all that Klamm has.",
  },
  'ssl.endpoint.identification.algorithm': {
    type: hostCheck,
    default: 'https',
    perListener: true,
    meaning: "Empty skips the check that another broker's certificate names its host.",
  },
  'ssl.allow.dn.changes': {
    type: boolean,
    default: 'false',
    perListener: true,
    meaning: 'Whether a new certificate may have another subject, without a restart.',
  },
  'ssl.allow.san.changes': {
    type: boolean,
    default: 'false',
    perListener: true,
    meaning: 'Whether a new certificate may lack a host name of the old one, without a restart.',
  },
  'ssl.keymanager.algorithm': {
    type: javaOnly('SunX509', 'PKIX'),
    default: 'SunX509',
    perListener: true,
    meaning: NO_CHOICE,
  },
  'ssl.trustmanager.algorithm': {
    type: javaOnly('PKIX', 'SunX509'),
    default: 'PKIX',
    perListener: true,
    meaning: NO_CHOICE,
  },
  'ssl.secure.random.implementation': {
    type: javaOnly('SHA1PRNG', 'NativePRNG'),
    default: '',
    perListener: true,
    meaning: "Accepted for Kafka. Random numbers are the system's.",
  },
  'ssl.provider': { type: javaOnly('SunJSSE'), default: '', perListener: true, meaning: NO_CHOICE },
  'ssl.engine.factory.class': {
    type: {
      ...javaOnly('org.apache.kafka.common.security.ssl.DefaultSslEngineFactory'),
      kind: 'class',
    },
    default: '',
    perListener: true,
    meaning: NO_CHOICE,
  },
} as const satisfies Record<string, Setting>
