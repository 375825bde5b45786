import type { Acl } from '../metadata/acls.js'
import type { MetadataImage } from '../metadata/image.js'
import { PatternType } from '../protocol/acl.js'
import { ApiError, ErrorCode, invalidRequest } from '../protocol/errors.js'
import type { DeleteAclsFilterResult } from '../protocol/generated/delete-acls.js'
import { type AclFilter, codesOf, matchesFilter } from '../security/acl/filter.js'
import { aclNotice, checkCodes } from './create-acls.js'
import { checkChangeCount, type Decision, outcomeOf } from './decision.js'

/** As in Kafka. */
const MAX_DELETIONS = 10_000
/** The answer lists an ACL under each filter that matches it. */
const MAX_MATCHES = 5 * MAX_DELETIONS
/** Filters times the ACLs that each has to look at, while the controller does nothing else. */
const MAX_COMPARISONS = 10_000_000
/** Going through all ACLs this often costs less than grouping them once. */
const FEW_FILTERS = 20

const DELETED = { errorCode: ErrorCode.NONE, errorMessage: null }

/** Every filter sees the ACLs as they were before the request. */
export function deleteAcls(
  image: MetadataImage,
  filters: readonly AclFilter[],
): Decision<DeleteAclsFilterResult[]> {
  checkChangeCount(filters.length, 'ACL filters')
  const all = image.acls.values()
  const candidatesFor = filters.length > FEW_FILTERS ? candidatesIn(all) : () => all
  const deleted = new Set<Acl>()
  let comparisons = 0
  let matchCount = 0
  const response = filters.map((filter) => {
    const outcome = outcomeOf(() => checkCodes(codesOf(filter)))
    const candidates = outcome.errorCode === ErrorCode.NONE ? candidatesFor(filter) : []
    const matches = candidates.filter((acl) => matchesFilter(acl, filter))
    for (const acl of matches) deleted.add(acl)
    checkEffort(deleted.size, (matchCount += matches.length), (comparisons += candidates.length))
    return { ...outcome, matchingAcls: matches.map((acl) => ({ ...DELETED, ...acl })) }
  })
  const acls = [...deleted]
  return {
    response,
    records: acls.map((acl) => ({ type: 'removeAcl', acl })),
    notices: acls.length > 0 ? [aclNotice(acls, 'Deleted ACLs')] : [],
  }
}

function checkEffort(deletions: number, matchCount: number, comparisons: number): void {
  if (deletions > MAX_DELETIONS) {
    throw invalidRequest(
      `One request deletes at most ${MAX_DELETIONS} ACLs, and these filters match more.`,
    )
  }
  if (matchCount > MAX_MATCHES || comparisons > MAX_COMPARISONS) {
    throw new ApiError(
      ErrorCode.POLICY_VIOLATION,
      `The filters of one request may look at ${MAX_COMPARISONS} ACLs and match ${MAX_MATCHES} in all. Send fewer at a time.`,
    )
  }
}

/** Tools send a filter for each ACL, and those need not each go through all. */
function candidatesIn(acls: readonly Acl[]): (filter: AclFilter) => readonly Acl[] {
  const byName = groupedBy(acls, 'resourceName')
  const byPrincipal = groupedBy(acls, 'principal')
  return ({ resourceNameFilter: name, patternTypeFilter, principalFilter: principal }) => {
    const named = name === null || patternTypeFilter === PatternType.MATCH ? acls : byName(name)
    const owned = principal === null ? acls : byPrincipal(principal)
    return named.length < owned.length ? named : owned
  }
}

/** Groups at the first use. */
function groupedBy(acls: readonly Acl[], field: 'resourceName' | 'principal') {
  const groups = new Map<string, Acl[]>()
  return (value: string): readonly Acl[] => {
    for (const acl of groups.size === 0 ? acls : []) {
      const group = groups.get(acl[field])
      if (group) group.push(acl)
      else groups.set(acl[field], [acl])
    }
    return groups.get(value) ?? []
  }
}
