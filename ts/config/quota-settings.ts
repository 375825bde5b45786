import type { Setting } from './setting.js'
import { int } from './value-types.js'

/** Each client's rate holds this many samples, and each of its requests adds them up. */
const WINDOWS_MAX = 1000

export const QUOTA_SETTINGS = {
  'quota.window.num': {
    type: int(1, WINDOWS_MAX),
    default: '11',
    meaning: "How many windows a client's rate is measured over.",
  },
  'quota.window.size.seconds': {
    type: int(1),
    default: '1',
    meaning: 'The length of one. Also the longest pause that `request_percentage` imposes.',
  },
} as const satisfies Record<string, Setting>
