import type { Scope } from '../../client/cluster/partitions.js'
import { UsageError } from '../exit-code.js'

export interface ScopeFlags {
  readonly topic?: readonly string[]
  readonly partition?: readonly number[]
}

export function scopeOf({ topic, partition }: ScopeFlags): Scope {
  if (partition !== undefined && topic?.length !== 1) {
    throw new UsageError('--partition needs one --topic.')
  }
  return { topics: topic, partitions: partition }
}
