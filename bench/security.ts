import { AclOperation, PatternType, PermissionType, ResourceType } from '#dist/protocol/acl.js'
import { ErrorCode, errorName } from '#dist/protocol/errors.js'
import { CreateAclsApi } from '#dist/protocol/generated/apis.js'
import type { BrokerProcess } from '#scripts/broker-process.js'
import { Authority } from '#scripts/certificates.js'
import { freePorts } from '#scripts/free-ports.js'

import type { Settings } from './contenders.js'
import type { TlsListener } from './generator.js'
import { ask } from './link.js'
import { TOPIC_PREFIX } from './topics.js'

/** The generator is no super user: its topics have an ACL, which each request is checked against. */
export const ACL_SETTINGS: Settings = {
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'allow.everyone.if.no.acl.found': 'true',
}
const OTHER_USERS = 1000

/** Lets the benchmark use its topics, among the ACLs of many other users. */
export async function createAcls(address: string): Promise<void> {
  const allow = (user: string, prefix: string) => ({
    resourceType: ResourceType.TOPIC,
    resourceName: prefix,
    resourcePatternType: PatternType.PREFIXED,
    principal: `User:${user}`,
    host: '*',
    operation: AclOperation.ALL,
    permissionType: PermissionType.ALLOW,
  })
  const others = Array.from({ length: OTHER_USERS }, (_, at) => allow(`user-${at}`, `team-${at}.`))
  const creations = [allow('ANONYMOUS', TOPIC_PREFIX), ...others]
  const { results } = await ask(address, CreateAclsApi, 3, { creations })
  const refused = results.find(({ errorCode }) => errorCode !== ErrorCode.NONE)
  if (refused) throw new Error(`${address} refused an ACL: ${errorName(refused.errorCode)}`)
}

/** Before the broker starts. The certificates go with its folder. */
export async function addTlsListener(broker: BrokerProcess): Promise<TlsListener> {
  const [port] = await freePorts(1)
  const address = `127.0.0.1:${port}`
  const authority = new Authority(broker.server.folder)
  broker.listeners.push(`SSL://${address}`)
  broker.config = {
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,SSL:SSL,CONTROLLER:PLAINTEXT',
    ...authority.settings(authority.issue('broker')),
    ...broker.config,
  }
  return { address, authorityFile: authority.certificate }
}
