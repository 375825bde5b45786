import test from 'ava'

import { propertiesSuite } from './properties-suite.mjs'

// A long test tries more.
propertiesSuite(test, 4)
