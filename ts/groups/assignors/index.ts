import type { Assignor } from './assignor.js'
import { rangeAssignor } from './range.js'
import { uniformAssignor } from './uniform.js'

export type { Assignment, Assignor, AssignorMember } from './assignor.js'

/** By the names that group.consumer.assignors and clients use. */
export const ASSIGNORS: ReadonlyMap<string, Assignor> = new Map(
  [uniformAssignor, rangeAssignor].map((assignor) => [assignor.name, assignor]),
)
