// Compares Klamm with Kafka 4.4 where both have logins and ACLs.

import test from 'ava'

import { compareCases } from './compare.mjs'
import { accessSuite } from './secured/access-suite.mjs'
import { shareSecuredBrokers } from './secured/brokers.mjs'
import { SECURED_CASES } from './secured/cases.mjs'

const brokers = shareSecuredBrokers(test)

// First, since it compares lists of all topics. A long test tries the versions in between.
accessSuite(test, brokers, (versions) => [...new Set([versions[0], versions.at(-1)])])

compareCases(test, SECURED_CASES, brokers)
