// How a broker logs in to the other brokers and to ZooKeeper.
import { SECURITY_PROTOCOLS } from './listener-address.js'
import type { Setting } from './setting.js'
import { boolean, int, optionalText, password, ratio, type ValueType } from './value-types.js'

const RETRIEVERS = ['Default', 'ClientCredentials', 'File'].map(
  (name) => `org.apache.kafka.common.security.oauthbearer.${name}JwtRetriever`,
)

const retriever: ValueType<string> = {
  kind: 'class',
  expected: "Kafka's DefaultJwtRetriever, ClientCredentialsJwtRetriever or FileJwtRetriever",
  parse: (text) => RETRIEVERS.find((name) => name === text),
}

function oneOrNone<const Choice extends string>(...choices: Choice[]): ValueType<Choice | null> {
  return {
    kind: 'string',
    expected: `one of ${choices.join(', ')}`,
    parse: (text) => (text === '' ? null : choices.find((choice) => choice === text.toUpperCase())),
  }
}

/** DescribeConfigs shows it. */
const urlWithoutUser: ValueType<string | null> = {
  kind: 'string',
  expected: 'a URL with no user name or password',
  parse: (text) => (/:\/\/[^/]*@/.test(text) ? undefined : optionalText.parse(text)),
}

/** The command line reads these too, from a client's properties. */
export const TOKEN_SETTINGS = {
  'sasl.oauthbearer.token.endpoint.url': {
    type: urlWithoutUser,
    default: '',
    perListener: true,
    meaning:
      'Where the broker gets its own token: the `https:` or `http:` URL of a token endpoint, or a ' +
      '`file:` URL, which is read at each login.',
  },
  'sasl.oauthbearer.client.credentials.client.id': {
    type: optionalText,
    default: '',
    perListener: true,
    meaning: 'Its id at that endpoint. Unset, it is the JAAS option `clientId`.',
  },
  'sasl.oauthbearer.client.credentials.client.secret': {
    type: password,
    default: '',
    perListener: true,
    meaning: 'Its secret there. Unset, it is the JAAS option `clientSecret`.',
  },
  'sasl.oauthbearer.scope': {
    type: optionalText,
    default: '',
    perListener: true,
    meaning: 'The scope that it asks for. Unset, it is the JAAS option `scope`.',
  },
  'sasl.oauthbearer.jwt.retriever.class': {
    type: retriever,
    default: 'org.apache.kafka.common.security.oauthbearer.DefaultJwtRetriever',
    perListener: true,
    meaning: 'No class is loaded: the URL decides.',
  },
  'sasl.login.connect.timeout.ms': {
    type: int(1, 3_600_000),
    default: '5000',
    kafkaDefault: '',
    perListener: true,
    meaning: 'A request for a token may take this and the next together.',
  },
  'sasl.login.read.timeout.ms': {
    type: int(1, 3_600_000),
    default: '5000',
    kafkaDefault: '',
    perListener: true,
    meaning: 'The rest of that time.',
  },
  'sasl.login.refresh.window.factor': {
    type: ratio,
    default: '0.8',
    perListener: true,
    meaning: "The share of a token's `expires_in` for which it is used again.",
  },
} as const satisfies Record<string, Setting>

export const LOGIN_SETTINGS = {
  'security.inter.broker.protocol': {
    type: oneOrNone(...SECURITY_PROTOCOLS),
    default: '',
    kafkaDefault: 'PLAINTEXT',
    meaning:
      'Picks the inter-broker listener by its protocol. With `inter.broker.listener.name`, the ' +
      'two must agree.',
  },
  'sasl.mechanism.inter.broker.protocol': {
    type: oneOrNone('PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'),
    default: '',
    kafkaDefault: 'GSSAPI',
    meaning:
      'How this broker logs in to the others. Unset, it is the first mechanism that the ' +
      'inter-broker listener has enabled.',
  },
  ...TOKEN_SETTINGS,
  'klamm.zookeeper.jaas.config': {
    type: password,
    default: '',
    meaning:
      'A JAAS entry with the `username` and `password` for ZooKeeper. Unset, it is the `Client` ' +
      'section of the JAAS file, if there is one.',
  },
  'zookeeper.set.acl': {
    type: boolean,
    default: 'false',
    meaning:
      "Whether only that user may read and write the cluster's nodes. A start also closes the " +
      'nodes that were open.',
  },
} as const satisfies Record<string, Setting>
