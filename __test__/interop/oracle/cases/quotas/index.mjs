import * as alterClientQuotas from './alter-client-quotas.mjs'
import * as describeClientQuotas from './describe-client-quotas.mjs'

export const FILES = [alterClientQuotas, describeClientQuotas]
