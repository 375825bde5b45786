import type { Setting } from './setting.js'
import { boolean, type ValueType } from './value-types.js'

const STANDARD_AUTHORIZER = 'org.apache.kafka.metadata.authorizer.StandardAuthorizer'
/** Its name where Kafka ran with ZooKeeper. */
const ACL_AUTHORIZER = 'kafka.security.authorizer.AclAuthorizer'

const authorizerClass: ValueType<string | null> = {
  kind: 'string',
  expected: `${STANDARD_AUTHORIZER}, ${ACL_AUTHORIZER} or empty, since Klamm loads no Java class`,
  parse: (text) =>
    text === '' ? null : [STANDARD_AUTHORIZER, ACL_AUTHORIZER].find((name) => name === text),
}

/** Commas cannot separate them, since the name in a certificate has some. */
const principals: ValueType<readonly string[]> = {
  kind: 'string',
  expected: 'principals such as User:admin, separated by semicolons',
  parse(text) {
    const items = text.split(';').flatMap((item) => item.trim() || [])
    return items.every((item) => item.includes(':')) ? items : undefined
  },
}

export const ACL_SETTINGS = {
  'authorizer.class.name': {
    type: authorizerClass,
    default: '',
    meaning:
      `\`${STANDARD_AUTHORIZER}\` or \`${ACL_AUTHORIZER}\` switches ACLs on. ` +
      'Give every broker the same.',
  },
  'super.users': {
    type: principals,
    default: '',
    meaning: 'Principals to which no ACL applies, separated by `;`.',
  },
  'allow.everyone.if.no.acl.found': {
    type: boolean,
    default: 'false',
    meaning: 'Whether a resource that no ACL names is open to all, or to super users only.',
  },
} as const satisfies Record<string, Setting>
