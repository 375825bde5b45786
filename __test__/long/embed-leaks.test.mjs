import test from 'ava'
import { leaksNothing, runSideBySide } from '../embed/leak-checks.mjs'
import { onLinux } from '../support/on-linux.mjs'

const check = onLinux(test.serial)

check('100 starts and stops of a broker leak nothing', leaksNothing, 'broker', 100)
check('40 starts and stops of a cluster leak nothing', leaksNothing, 'cluster', 40)
check('100 kills and restarts leak nothing', leaksNothing, 'kill', 100)
check('400 resets leak nothing', leaksNothing, 'reset', 400)
test.serial('20 brokers side by side each keep their own records', runSideBySide, 20)
