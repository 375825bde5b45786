// The three ACL APIs, and what ACLs mean. A case's ACLs are on names of its own.

import { AclOperation, PatternType, PermissionType, ResourceType } from '#dist/protocol/acl.js'
import {
  CreateAclsApi,
  DeleteAclsApi,
  DescribeAclsApi,
  InitProducerIdApi,
  DescribeTopicPartitionsApi,
} from '#dist/protocol/generated/apis.js'

import { aclFilter, allow, createAcls, deny, listAcls } from '../../../support/acls.mjs'
import { Random } from '../../../support/random.mjs'
import { until } from '../../../support/until.mjs'
import { CLOSED } from '../conversation.mjs'
import { INVALID_REQUEST } from '../differences.mjs'
import { withListsSorted } from '../normaliser.mjs'
import { logIn } from './brokers.mjs'
import { NOBODY } from './users.mjs'

const NO_SUCH_CODE = 99

/** Kafka answers before its broker side has a change, and applies changes in order. */
async function settle(broker) {
  const resourceName = broker.name(`after-${(broker.settlements = (broker.settlements ?? 0) + 1)}`)
  await createAcls(broker.client, [allow('settler', 'DESCRIBE', 'USER', resourceName)])
  await until(async () => (await listAcls(broker.client, { resourceNameFilter: resourceName }))[0])
}

function describe(broker, version, fields) {
  const answer = broker.client.send(DescribeAclsApi, version, aclFilter(fields))
  return broker.note(DescribeAclsApi, version, answer.then(withListsSorted))
}

async function showAcls(broker, user) {
  await settle(broker)
  await describe(broker, 3, { principalFilter: `User:${user}` })
}

function remove(broker, version, ...filters) {
  const pending = broker.client.send(DeleteAclsApi, version, { filters: filters.map(aclFilter) })
  const sorted = pending.then((answer) => ({
    ...answer,
    filterResults: answer.filterResults.map(withListsSorted),
  }))
  return broker.note(DeleteAclsApi, version, sorted)
}

/** Creates ACLs for a user of the case's own, and gives filters that tell them apart. */
async function assortment(broker) {
  const user = broker.name('user')
  await createAcls(broker.client, [
    allow(user, 'READ', 'TOPIC', 'orders'),
    deny(user, 'READ', 'TOPIC', 'orders', '10.0.0.1'),
    allow(user, 'ALL', 'TOPIC', 'orders*', '10.0.0.0/8'),
    allow(user, 'WRITE', 'TOPIC', 'ord*'),
    allow(user, 'WRITE', 'TOPIC', 'orders-eu*'),
    allow(user, 'DESCRIBE', 'TOPIC', '*'),
    allow(user, 'DESCRIBE', 'TOPIC', '**'),
    allow(user, 'READ', 'GROUP', 'orders'),
    allow(user, 'ALTER', 'CLUSTER'),
  ])
  await settle(broker)
  const { ANY, MATCH, LITERAL, PREFIXED } = PatternType
  const filters = [
    { hostFilter: '10.0.0.2' },
    { hostFilter: '10.0.0.1' },
    { permissionType: PermissionType.DENY },
    { operation: AclOperation.ALL },
    { resourceTypeFilter: ResourceType.GROUP },
    ...['', 'ord', '*', 'orders', null].flatMap((resourceNameFilter) =>
      [LITERAL, PREFIXED, ANY, MATCH].map((patternTypeFilter) => ({
        resourceNameFilter,
        patternTypeFilter,
      })),
    ),
    { hostFilter: '*' },
  ]
  return {
    user,
    filters: filters.map((filter) => ({ principalFilter: `User:${user}`, ...filter })),
  }
}

const FILTER_CODES = ['resourceTypeFilter', 'patternTypeFilter', 'operation', 'permissionType']
const ACL_CODES = ['resourceType', 'resourcePatternType', 'operation', 'permissionType']

/** Sends one ACL for each set of fields, all in one request, and shows what was stored. */
async function create(broker, version, variants) {
  const user = broker.name('user')
  const creations = variants.map((fields) => ({ ...allow(user, 'READ', 'TOPIC', 't'), ...fields }))
  await broker.ask(CreateAclsApi, version, { creations })
  await showAcls(broker, user)
}

const CREATE_CASES = [
  {
    title: 'stores any operation on any type of resource, and each ACL once',
    async run(broker, version) {
      const variants = Object.values(ResourceType)
        .slice(2)
        .flatMap((resourceType) =>
          Object.values(AclOperation)
            .slice(2)
            .map((operation) => ({ resourceType, operation, resourceName: 'kafka-cluster' })),
        )
      await create(broker, version, [...variants, variants[0]])
      await create(broker, version, variants.slice(0, 1))
      await create(broker, version, [])
    },
  },
  {
    title: 'refuses a bad ACL and stores the others',
    errors: ['INVALID_REQUEST'],
    run: (broker, version) =>
      create(broker, version, [
        ...ACL_CODES.map((field) => ({ [field]: NO_SUCH_CODE })),
        ...['', 'alice', ':', 'Group:a:b'].map((principal) => ({ principal })),
        { resourceName: '' },
        { resourceName: 'no topic is called so' },
        { resourceType: ResourceType.CLUSTER, resourceName: '*' },
        { resourceType: ResourceType.CLUSTER, resourceName: 'kafka' },
      ]),
  },
  {
    title: 'takes any text as a host, but a range must be one',
    versions: '3',
    errors: ['INVALID_REQUEST'],
    run: (broker, version) =>
      create(
        broker,
        version,
        `,localhost,::1,10.*,0.0.0.0/0,10.1.2.3/8,010.0.0.1/08,1.2.3.4/32,1.2.3.4/33,1.2.3.256/8,1.2.3/8,1.2.3.4/,/8,*/8,1.2.3.4/-1,1.2.3.4/8/8,1.2.3.4/8 ,::/0,::1/128,::1/129,2001:DB8::/32,::ffff:1.2.3.4/128,::1.2.3.4/120,::/`
          .split(',')
          .map((host) => ({ host })),
      ),
  },
  {
    title: 'stores nothing of a request that has the code of a filter',
    errors: ['UNKNOWN_SERVER_ERROR'],
    differences: [INVALID_REQUEST],
    async run(broker, version) {
      for (const field of ACL_CODES) await create(broker, version, [{}, { [field]: 1 }])
      await create(broker, version, [{}, { resourcePatternType: PatternType.MATCH }])
    },
  },
  {
    title: 'hangs up on the code UNKNOWN',
    errors: [CLOSED],
    async run(broker, version) {
      for (const field of ACL_CODES) await create(broker, version, [{}, { [field]: 0 }])
    },
  },
]

const DESCRIBE_CASES = [
  {
    title: 'finds what each filter matches',
    async run(broker, version) {
      const { filters } = await assortment(broker)
      for (const filter of filters) await describe(broker, version, filter)
    },
  },
  {
    title: 'finds nothing for a code that does not exist, and hangs up on UNKNOWN',
    errors: [CLOSED],
    async run(broker, version) {
      const { user } = await assortment(broker)
      for (const field of FILTER_CODES) {
        for (const code of [NO_SUCH_CODE, 0]) {
          await describe(broker, version, { principalFilter: `User:${user}`, [field]: code })
        }
      }
    },
  },
]

const DELETE_CASES = [
  {
    title: 'deletes what each filter matches',
    async run(broker, version) {
      const { user, filters } = await assortment(broker)
      for (const filter of filters) await remove(broker, version, filter)
      await showAcls(broker, user)
    },
  },
  {
    title: 'lists an ACL under each filter that matches it',
    async run(broker, version) {
      const { user, filters } = await assortment(broker)
      await remove(broker, version)
      await remove(broker, version, ...filters)
      await showAcls(broker, user)
    },
  },
  {
    title: 'refuses a filter with a code that does not exist, and hangs up on UNKNOWN',
    errors: ['INVALID_REQUEST', CLOSED],
    async run(broker, version) {
      const { user, filters } = await assortment(broker)
      for (const field of FILTER_CODES) {
        for (const code of [0, NO_SUCH_CODE]) {
          await remove(broker, version, { ...filters[0], [field]: code }, filters[1])
        }
      }
      await showAcls(broker, user)
    },
  },
]

const HOSTS =
  '* * * * 127.0.0.1 127.0.0.2 127.0.0.0/8 127.0.0.0/31 127.0.0.2/31 0.0.0.0/0 ::/0 localhost'.split(
    ' ',
  )
const OPERATIONS =
  'ALL READ WRITE WRITE DELETE ALTER DESCRIBE ALTER_CONFIGS DESCRIBE_CONFIGS'.split(' ')
const RANDOM_ROUNDS = 40

const MEANING_CASE = {
  title: 'gives ACLs that are drawn at random the same meaning',
  versions: '3',
  errors: ['CLUSTER_AUTHORIZATION_FAILED', 'TOPIC_AUTHORIZATION_FAILED'],
  async run(broker) {
    const random = new Random(1)
    const topics = []
    for (const suffix of ['a', 'ab', 'b']) topics.push(await broker.createTopic({ suffix }))
    const patterns = ['a', 'ab', 'b', '*', 'a*', 'ab*', 'abc*'].map((end) => broker.name(end))
    const client = await logIn(await broker.connectForLogin(), NOBODY)
    const ask = (api, version, request) =>
      broker.note(api, version, client.send(api, version, request).then(withListsSorted))
    for (let round = 0; round < RANDOM_ROUNDS; round++) {
      const acls = Array.from({ length: 1 + random.below(12) }, () =>
        (random.chance(0.7) ? allow : deny)(
          random.pick([NOBODY, NOBODY, '*', 'other']),
          random.pick(OPERATIONS),
          'TOPIC',
          random.pick(['*', ...patterns]),
          random.pick(HOSTS),
        ),
      )
      await createAcls(broker.client, acls)
      await settle(broker)
      await ask(DescribeTopicPartitionsApi, 0, { topics })
      // An idempotent producer needs the right to write to some topic.
      await ask(InitProducerIdApi, 5, { transactionalId: null })
      const filters = acls.map(({ resourceName }) =>
        aclFilter({ resourceNameFilter: resourceName }),
      )
      await broker.client.send(DeleteAclsApi, 3, { filters })
    }
    await settle(broker)
  },
}

export const FILES = [
  { api: CreateAclsApi, cases: [MEANING_CASE, ...CREATE_CASES] },
  { api: DescribeAclsApi, cases: DESCRIBE_CASES },
  { api: DeleteAclsApi, cases: DELETE_CASES },
]
