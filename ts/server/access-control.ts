import type { BrokerConfig } from '../config/broker-config.js'
import type { Logger } from '../logging/logger.js'
import type { MetadataPublisher } from '../metadata/publisher.js'
import type { Authorizer } from '../security/acl/authorizer.js'
import type * as Standard from '../security/acl/standard-authorizer.js'
import type { Clock } from '../time/clock.js'

interface AccessControl {
  readonly authorizer: Authorizer | undefined
  /** Goes before the other publishers, so that a revocation does not wait for a disk. */
  readonly aclPublisher: MetadataPublisher
}

export function accessControlOf(config: BrokerConfig, clock: Clock, logger: Logger): AccessControl {
  if (config.get('authorizer.class.name') === null) {
    return { authorizer: undefined, aclPublisher: warnOfIdleAcls(logger) }
  }
  // Loaded here, so that a broker without ACLs starts sooner.
  const { StandardAuthorizer }: typeof Standard = require('../security/acl/standard-authorizer.js')
  const authorizer = new StandardAuthorizer({
    superUsers: config.get('super.users'),
    allowEveryoneIfNoAclFound: config.get('allow.everyone.if.no.acl.found'),
    clock,
    logger,
  })
  return { authorizer, aclPublisher: authorizer }
}

/** One broker that lacks the setting leaves the whole cluster open. */
function warnOfIdleAcls(logger: Logger): MetadataPublisher {
  let hasWarned = false
  return {
    async publish({ acls }) {
      if (hasWarned || acls.size === 0) return
      hasWarned = true
      logger.warn(
        { count: acls.size },
        'The cluster has ACLs, but this broker enforces none: set authorizer.class.name',
      )
    },
  }
}
