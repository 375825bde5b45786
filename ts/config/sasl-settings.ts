import type { Setting } from './setting.js'
import {
  boolean,
  int,
  listOf,
  long,
  optionalText,
  password,
  type ValueType,
} from './value-types.js'

const SECURITY = 'org.apache.kafka.common.security'
const OAUTH = `${SECURITY}.oauthbearer`

export const PLAIN_HANDLER = `${SECURITY}.plain.internals.PlainServerCallbackHandler`
export const SCRAM_HANDLER = `${SECURITY}.scram.internals.ScramServerCallbackHandler`
export const UNSECURED_VALIDATOR = `${OAUTH}.internals.unsecured.OAuthBearerUnsecuredValidatorCallbackHandler`
/** Before Kafka 3.4, the first was in the package `secured`. */
export const TOKEN_HANDLERS = [
  `${OAUTH}.OAuthBearerValidatorCallbackHandler`,
  `${OAUTH}.secured.OAuthBearerValidatorCallbackHandler`,
  UNSECURED_VALIDATOR,
]

/** To pass over a class of the operator's would admit clients that it refuses. */
function builtIn(...classes: string[]): ValueType<string | null> {
  return {
    kind: 'class',
    expected: `${['empty', ...classes].join(' or ')}, because Klamm runs no Java class`,
    parse: (text) => (text === '' ? null : classes.find((name) => name === text)),
  }
}

const names = listOf('a list of names', (text) => text)
const perListener = true

const TOKEN_SETTINGS = {
  'sasl.oauthbearer.jwks.endpoint.url': {
    type: optionalText,
    default: '',
    perListener,
    meaning: 'The `https:`, `http:` or `file:` URL of the keys that sign OAUTHBEARER tokens.',
  },
  'sasl.oauthbearer.jwks.endpoint.refresh.ms': {
    type: long(1),
    default: '3600000',
    perListener,
    meaning: 'The age at which fetched keys are fetched again, before the next login.',
  },
  'sasl.oauthbearer.jwks.endpoint.retry.backoff.ms': {
    type: long(1),
    default: '100',
    perListener,
    meaning: 'The pause after a failed fetch of the keys. It doubles with each failure.',
  },
  'sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms': {
    type: long(1),
    default: '10000',
    perListener,
    meaning: 'The longest such pause, and the pause between fetches for a key that is unknown.',
  },
  'sasl.oauthbearer.expected.audience': {
    type: names,
    default: '',
    perListener,
    meaning: "A token's `aud` claim must name one of these.",
  },
  'sasl.oauthbearer.expected.issuer': {
    type: optionalText,
    default: '',
    perListener,
    meaning: "What a token's `iss` claim must be.",
  },
  'sasl.oauthbearer.allow.unverified.audience': {
    type: boolean,
    default: 'false',
    perListener,
    meaning: 'Lets the broker start without an expected audience, and take any.',
  },
  'sasl.oauthbearer.allow.unverified.issuer': {
    type: boolean,
    default: 'false',
    perListener,
    meaning: 'Lets the broker start without an expected issuer, and take any.',
  },
  'sasl.oauthbearer.clock.skew.seconds': {
    type: int(0),
    default: '30',
    perListener,
    meaning: "How far the provider's clock may be from the broker's, for `exp` and `nbf`.",
  },
  'sasl.oauthbearer.sub.claim.name': {
    type: optionalText,
    default: 'sub',
    perListener,
    meaning: 'The claim that names the user.',
  },
  'sasl.oauthbearer.scope.claim.name': {
    type: optionalText,
    default: 'scope',
    perListener,
    meaning: 'The claim that lists scopes. They grant nothing, but none may be empty or repeated.',
  },
} satisfies Record<string, Setting>

const CLASS_SETTINGS = {
  'sasl.server.callback.handler.class': {
    type: builtIn(...TOKEN_HANDLERS, PLAIN_HANDLER, SCRAM_HANDLER),
    default: '',
    perListener,
    meaning: "Only Kafka's own handlers. None is needed, but to take unsigned tokens.",
  },
  'sasl.login.callback.handler.class': {
    type: builtIn(
      `${OAUTH}.OAuthBearerLoginCallbackHandler`,
      `${OAUTH}.secured.OAuthBearerLoginCallbackHandler`,
    ),
    default: '',
    perListener,
    meaning: "Only Kafka's `OAuthBearerLoginCallbackHandler`, which is not needed.",
  },
  'sasl.client.callback.handler.class': {
    type: builtIn(),
    default: '',
    perListener,
    meaning: 'Must be empty.',
  },
  'sasl.login.class': { type: builtIn(), default: '', perListener, meaning: 'Must be empty.' },
  'sasl.oauthbearer.jwt.validator.class': {
    type: builtIn(`${OAUTH}.DefaultJwtValidator`, `${OAUTH}.BrokerJwtValidator`),
    default: `${OAUTH}.DefaultJwtValidator`,
    perListener,
    meaning: "Only Kafka's `DefaultJwtValidator` or `BrokerJwtValidator`, which mean the same.",
  },
  'principal.builder.class': {
    type: builtIn(`${SECURITY}.authenticator.DefaultKafkaPrincipalBuilder`),
    default: `${SECURITY}.authenticator.DefaultKafkaPrincipalBuilder`,
    perListener,
    meaning: "Only Kafka's default.",
  },
} satisfies Record<string, Setting>

export const SASL_SETTINGS = {
  'sasl.enabled.mechanisms': {
    type: names,
    default: 'GSSAPI',
    perListener,
    meaning:
      'Some of `PLAIN`, `SCRAM-SHA-256`, `SCRAM-SHA-512` and `OAUTHBEARER`. A listener with ' +
      "[SASL](security.md#sasl) needs it set: the default is Kafka's, and stops the start.",
  },
  'sasl.jaas.config': {
    type: password,
    default: '',
    perListener,
    meaning: "A mechanism's login module, after `listener.name.LISTENER.MECHANISM.`.",
  },
  'klamm.jaas.file': {
    type: optionalText,
    default: '',
    meaning:
      'A JAAS file, for mechanisms without a `sasl.jaas.config`. ' +
      '`-Djava.security.auth.login.config` in `KAFKA_OPTS` sets it too.',
  },
  'connections.max.reauth.ms': {
    type: long(),
    default: '0',
    perListener,
    meaning: 'How long a login lasts before the client must repeat it. 0 sets no limit.',
  },
  'connection.failed.authentication.delay.ms': {
    type: int(0),
    default: '100',
    meaning: 'How long a failed login waits for its answer.',
  },
  ...TOKEN_SETTINGS,
  ...CLASS_SETTINGS,
} satisfies Record<string, Setting>
