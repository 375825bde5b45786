import test from 'ava'

import { testStoreContract } from '../../metadata/store-contract.mjs'
import { newPath, shareZooKeeper } from './rig.mjs'

shareZooKeeper(test)

testStoreContract('ZooKeeper store', (t) => {
  const path = newPath(t)
  const sessions = []
  return {
    async connect() {
      const { session } = await path.open()
      sessions.push(session)
      return session
    },
    restart: () => Promise.all(sessions.map((session) => session.close())),
  }
})
