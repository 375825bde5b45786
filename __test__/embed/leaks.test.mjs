import test from 'ava'
import { onLinux } from '../support/on-linux.mjs'
import { leaksNothing, runSideBySide } from './leak-checks.mjs'

onLinux(test.serial)('8 starts and stops leak nothing', leaksNothing, 'broker', 8)
test.serial('4 brokers side by side each keep their own records', runSideBySide, 4)
