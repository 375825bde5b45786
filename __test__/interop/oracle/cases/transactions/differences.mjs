import { isDeepStrictEqual } from 'node:util'

import { objectsIn } from '../../conversation.mjs'

export const REPEATED_NAME = {
  name: 'A transactional id or its partition twice in one request',
  adapt({ answer }) {
    for (const object of objectsIn(answer)) {
      for (const list of ['transactionStates', 'resultsByPartition']) {
        if (!(list in object)) continue
        object[list] = object[list].filter((one, at, all) => {
          return all.findIndex((other) => isDeepStrictEqual(one, other)) === at
        })
      }
    }
  },
}
