// What each user may do, at every version of every API, compared with Kafka 4.4.

import test from 'ava'

import { accessSuite } from '../interop/oracle/secured/access-suite.mjs'
import { shareSecuredBrokers } from '../interop/oracle/secured/brokers.mjs'

accessSuite(test, shareSecuredBrokers(test), (versions) => versions)
