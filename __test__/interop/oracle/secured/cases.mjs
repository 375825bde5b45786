// The cases that need the secured brokers. They are written as those of ../cases.mjs.

import { casesOf } from '../cases.mjs'
import * as acls from './acl-cases.mjs'

export const SECURED_CASES = acls.FILES.flatMap(({ api, cases }) => casesOf(api, cases))
