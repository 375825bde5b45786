import { BoundedLogger } from '../../logging/bounded-logger.js'
import type { Logger } from '../../logging/logger.js'
import type { Acl } from '../../metadata/acls.js'
import type { MetadataImage } from '../../metadata/image.js'
import { PersistentMap } from '../../metadata/persistent-map.js'
import type { MetadataPublisher } from '../../metadata/publisher.js'
import { AclOperation, nameOfCode, ResourceType, supportedOperations } from '../../protocol/acl.js'
import type { Clock } from '../../time/clock.js'
import { AclIndex, EVERY_OPERATION, mapAt, type Subject } from './acl-index.js'
import type { Authorizer, Requester } from './authorizer.js'
import { aclHostOf, parseIpAddress } from './hosts.js'

/** Clients choose the names, so all answers are forgotten once they take about this much. */
const MAX_CACHE_BYTES = 32 * 1024 * 1024
const BYTES_PER_ANSWER = 80
const BYTES_PER_REQUESTER = 1024
const MAX_CACHED_NAME_CHARACTERS = 1000
/** Longer than any topic's name. */
const MAX_LOGGED_NAME_CHARACTERS = 256

/** Kafka first asks about a resource of this name, which brings in the default for unnamed ones. */
const PROBE_NAME = 'hardcode'

export interface AuthorizerOptions {
  readonly superUsers: readonly string[]
  readonly allowEveryoneIfNoAclFound: boolean
  readonly clock: Clock
  readonly logger: Logger
}

/** What has been worked out for one principal at one address, by resource type. */
interface Answers extends Subject {
  readonly operationsByName: Map<ResourceType, Map<string, number>>
  readonly allowsOnAny: Map<ResourceType, Map<AclOperation, boolean>>
}

/** Decides as Kafka's class of this name. Until it has an image, it allows only super users. */
export class StandardAuthorizer implements Authorizer, MetadataPublisher {
  readonly #superUsers: ReadonlySet<string>
  readonly #operationsWithoutAcl: number
  readonly #logger: Logger
  readonly #indexes: AclIndex[] = []
  /** By principal, then by host. */
  readonly #cache = new Map<string, Map<string, Answers>>()
  #cacheBytes = 0
  #acls: PersistentMap<Acl> | undefined

  constructor(options: AuthorizerOptions) {
    this.#superUsers = new Set(options.superUsers)
    this.#operationsWithoutAcl = options.allowEveryoneIfNoAclFound ? EVERY_OPERATION : 0
    this.#logger = new BoundedLogger(options.logger, options.clock)
  }

  /** Nothing here waits, so no request sees a part of a change. */
  async publish({ acls }: MetadataImage): Promise<void> {
    if (acls === this.#acls) return
    const before = this.#acls ?? PersistentMap.empty()
    for (const acl of before.valuesMissingFrom(acls)) this.#indexOf(acl.resourceType).remove(acl)
    for (const acl of acls.valuesMissingFrom(before)) this.#indexOf(acl.resourceType).add(acl)
    this.#acls = acls
    this.#forget()
  }

  authorize(requester: Requester, operation: AclOperation, type: ResourceType, name: string) {
    if (this.permits(requester, operation, type, name)) return true
    const fields = {
      principal: requester.principal,
      clientHost: requester.clientHost,
      operation: nameOfCode(AclOperation, operation),
      resourceType: nameOfCode(ResourceType, type),
      resourceName: name.slice(0, MAX_LOGGED_NAME_CHARACTERS),
    }
    this.#logger.info(fields, 'Denied an operation')
    return false
  }

  permits(requester: Requester, operation: AclOperation, type: ResourceType, name: string) {
    return (this.#operationsOn(requester, type, name) & (1 << operation)) !== 0
  }

  authorizedOperations(requester: Requester, type: ResourceType, name: string): number {
    return this.#operationsOn(requester, type, name) & supportedOperations(type)
  }

  authorizeByResourceType(requester: Requester, operation: AclOperation, type: ResourceType) {
    if (this.permits(requester, operation, type, PROBE_NAME)) return true
    const answers = this.#answersFor(requester)
    const known = mapAt(answers.allowsOnAny, type)
    let isAllowed = known.get(operation)
    if (isAllowed === undefined) {
      isAllowed = this.#indexOf(type).allowsOnAny(operation, answers)
      known.set(operation, isAllowed)
    }
    return isAllowed
  }

  #operationsOn(requester: Requester, type: ResourceType, name: string): number {
    if (this.#superUsers.has(requester.principal)) return EVERY_OPERATION
    if (this.#acls === undefined) return 0
    const answers = this.#answersFor(requester)
    const known = mapAt(answers.operationsByName, type)
    let operations = known.get(name)
    if (operations !== undefined) return operations
    operations = this.#indexOf(type).operationsOn(name, answers) ?? this.#operationsWithoutAcl
    if (name.length <= MAX_CACHED_NAME_CHARACTERS) {
      known.set(name, operations)
      this.#cacheBytes += BYTES_PER_ANSWER + 2 * name.length
    }
    return operations
  }

  #answersFor({ principal, clientHost }: Requester): Answers {
    if (this.#cacheBytes > MAX_CACHE_BYTES) this.#forget()
    const byHost = mapAt(this.#cache, principal)
    let answers = byHost.get(clientHost)
    if (answers === undefined) {
      const address = parseIpAddress(clientHost)
      const host = address ? aclHostOf(address) : clientHost
      answers = { principal, host, address, operationsByName: new Map(), allowsOnAny: new Map() }
      byHost.set(clientHost, answers)
      this.#cacheBytes += BYTES_PER_REQUESTER + 2 * principal.length
    }
    return answers
  }

  #indexOf(resourceType: number): AclIndex {
    return (this.#indexes[resourceType] ??= new AclIndex())
  }

  #forget(): void {
    this.#cache.clear()
    this.#cacheBytes = 0
  }
}
