import test from 'ava'

import { propertiesSuite } from '../protocol/properties-suite.mjs'

propertiesSuite(test, 15)
