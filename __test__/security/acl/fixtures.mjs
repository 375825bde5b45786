import { applyBatch, decide } from '#dist/controller/state-machine.js'
import { MetadataImage } from '#dist/metadata/image.js'
import { errorName } from '#dist/protocol/errors.js'
import { StandardAuthorizer } from '#dist/security/acl/standard-authorizer.js'

import { CLUSTER_ID, manualClock } from '../../controller/fixtures.mjs'
import { aclFilter } from '../../support/acls.mjs'

/** An ACL of support/acls.mjs, as the metadata has it. */
export const stored = ({ resourcePatternType, ...acl }) => ({
  ...acl,
  patternType: resourcePatternType,
})

/** The controller's decisions on ACLs, applied to one image. */
export class Acls {
  image = MetadataImage.empty(CLUSTER_ID)

  /** Gives the errors' names. */
  create(acls) {
    return this.#decide('createAcls', acls.map(stored)).map(({ errorCode }) => errorName(errorCode))
  }

  delete(filters) {
    return this.#decide('deleteAcls', filters.map(aclFilter))
  }

  #decide(operation, request) {
    const { records, response, notices } = decide(this.image, operation, request)
    this.image = applyBatch(this.image, records)
    this.notices = notices
    return response
  }
}

export function newAuthorizer(options) {
  const logs = []
  const clock = manualClock()
  const logger = { info: (fields, msg) => logs.push({ ...fields, msg }) }
  const defaults = { superUsers: ['User:root'], allowEveryoneIfNoAclFound: false }
  return {
    logs,
    clock,
    authorizer: new StandardAuthorizer({ ...defaults, clock, logger, ...options }),
  }
}
