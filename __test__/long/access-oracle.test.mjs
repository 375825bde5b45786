// What each user may do, at the versions between each API's oldest and newest, compared with Kafka 4.4.

import test from 'ava'

import { accessSuite } from '../interop/oracle/secured/access-suite.mjs'
import { shareSecuredBrokers } from '../interop/oracle/secured/brokers.mjs'

accessSuite(test, shareSecuredBrokers(test), (versions) => versions.slice(1, -1))
