// Every case of the oracle. A file in cases/ exports `api` and `cases`; a case has
//   title        what the broker does
//   run          (broker, version): talks to one broker (see conversation.mjs)
//   versions     in Kafka's notation; all of the API's unless given
//   errors       every error in Kafka's answers, so that the case is known to reach what it is about
//   differences  where Klamm is meant to answer otherwise (see differences.mjs)
//   oneVersionAtATime  otherwise the versions run at once
//   unansweredByKafka  Kafka would never answer, so Klamm's errors are all that is checked

import { parseVersions } from '#scripts/codegen/description.js'

import { encodeFrame } from '../../support/client.mjs'
import * as acls from './cases/acls.mjs'
import * as admin from './cases/admin/index.mjs'
import * as apiVersions from './cases/api-versions.mjs'
import * as createTopics from './cases/create-topics.mjs'
import * as deleteRecords from './cases/delete-records.mjs'
import * as describeCluster from './cases/describe-cluster.mjs'
import * as describeLogDirs from './cases/describe-log-dirs.mjs'
import * as describeProducers from './cases/describe-producers.mjs'
import * as fetch from './cases/fetch.mjs'
import * as findCoordinator from './cases/find-coordinator.mjs'
import * as groups from './cases/groups/index.mjs'
import * as initProducerId from './cases/init-producer-id.mjs'
import * as listOffsets from './cases/list-offsets.mjs'
import * as metadata from './cases/metadata.mjs'
import * as offsetForLeaderEpoch from './cases/offset-for-leader-epoch.mjs'
import * as produce from './cases/produce.mjs'
import * as quotas from './cases/quotas/index.mjs'
import * as sasl from './cases/sasl.mjs'
import * as transactions from './cases/transactions/index.mjs'
import * as users from './cases/users/index.mjs'
import { CLOSED } from './conversation.mjs'

const FILES = [
  ...acls.FILES,
  ...admin.FILES,
  ...groups.FILES,
  ...quotas.FILES,
  ...sasl.FILES,
  ...transactions.FILES,
  ...users.FILES,
  apiVersions,
  createTopics,
  deleteRecords,
  describeCluster,
  describeLogDirs,
  describeProducers,
  fetch,
  findCoordinator,
  initProducerId,
  listOffsets,
  metadata,
  offsetForLeaderEpoch,
  produce,
]

export const CASES = FILES.flatMap(({ api, cases }) => {
  const framing = api === apiVersions.api ? [] : framingCases(api)
  return casesOf(api, [...cases, ...framing])
})

/** Fills in what the cases leave out. */
export function casesOf(api, cases) {
  return cases.map((oracleCase) => ({
    errors: [],
    differences: [],
    ...oracleCase,
    api,
    title: `${api.name} ${oracleCase.title}`,
    versions: listVersions(api, oracleCase.versions ?? '0+'),
  }))
}

/** What every API but ApiVersions does with a request that it cannot read. */
function framingCases(api) {
  return [
    {
      title: 'hangs up on a version outside its range',
      versions: `${api.maxVersion}`,
      errors: [CLOSED],
      isFraming: true,
      async run(broker) {
        for (const version of [api.minVersion - 1, api.maxVersion + 1]) {
          await broker.ask(api, version, { acks: 1 })
        }
      },
    },
    {
      title: 'hangs up on a request that is cut short',
      errors: [CLOSED],
      isFraming: true,
      async run(broker, version) {
        const frame = encodeFrame(api, version).subarray(0, -1)
        frame.writeInt32BE(frame.readInt32BE() - 1)
        broker.client.socket.write(frame)
        await broker.note(api, version, broker.client.expect(api, version, 0))
      },
    },
  ]
}

export function listVersions(api, versions) {
  const { min, max } = parseVersions(versions)
  const all = Array.from({ length: api.maxVersion + 1 }, (_, version) => version)
  return all.filter((version) => version >= Math.max(min, api.minVersion) && version <= max)
}
