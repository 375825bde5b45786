import { FindCoordinatorApi } from '#dist/protocol/generated/apis.js'

import { NO_SHARE_GROUPS } from '../differences.mjs'
import { UNKNOWN_ID } from '../requests.mjs'

export const api = FindCoordinatorApi

const [GROUP, TRANSACTION, SHARE] = [0, 1, 2]
const find = (keyType, ...keys) => ({ keyType, key: keys[0], coordinatorKeys: keys })

export const cases = [
  {
    title: 'looks for the coordinator of a group',
    run: (broker, version) => broker.ask(api, version, find(GROUP, 'a', 'b', 'a', '')),
  },
  {
    title: 'looks for the coordinator of a transaction',
    versions: '1+',
    run: (broker, version) => broker.ask(api, version, find(TRANSACTION, 'a', 'b', 'a', '')),
  },
  {
    title: 'refuses a share key that is malformed or comes too early',
    versions: '1+',
    errors: ['INVALID_REQUEST'],
    run: (broker, version) => broker.ask(api, version, find(SHARE, 'a')),
  },
  {
    title: 'looks for the coordinator of a share partition',
    versions: '6+',
    errors: ['COORDINATOR_NOT_AVAILABLE'],
    differences: [NO_SHARE_GROUPS],
    run: (broker, version) => broker.ask(api, version, find(SHARE, `group:${UNKNOWN_ID}:0`)),
  },
  {
    title: 'refuses an unknown type of key',
    versions: '1+',
    errors: ['INVALID_REQUEST'],
    run: (broker, version) => broker.ask(api, version, find(9, 'a', 'b')),
  },
  {
    title: 'answers no keys with no coordinators',
    versions: '4+',
    run: (broker, version) => broker.ask(api, version, find(GROUP)),
  },
]
