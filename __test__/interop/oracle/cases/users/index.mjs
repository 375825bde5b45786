import {
  AlterUserScramCredentialsApi,
  DescribeUserScramCredentialsApi,
} from '#dist/protocol/generated/apis.js'

import { UNUSABLE_CREDENTIAL } from '../../differences.mjs'
import { settle } from '../admin/steps.mjs'

const [SHA_256, SHA_512] = [1, 2]

const upsertion = (name, mechanism, fields) => ({
  name,
  mechanism,
  iterations: 4096,
  salt: Buffer.from('salt'),
  saltedPassword: Buffer.alloc(mechanism === SHA_512 ? 64 : 32, 1),
  ...fields,
})

const alter = (broker, request) => broker.ask(AlterUserScramCredentialsApi, 0, request)

async function describe(broker, ...names) {
  await settle(broker)
  await broker.ask(DescribeUserScramCredentialsApi, 0, { users: names.map((name) => ({ name })) })
}

const alterCases = [
  {
    title: 'adds, replaces and deletes one mechanism at a time',
    errors: ['RESOURCE_NOT_FOUND'],
    async run(broker) {
      const name = broker.name('a=b,ü')
      await alter(broker, { upsertions: [upsertion(name, SHA_512)] })
      await alter(broker, { upsertions: [upsertion(name, SHA_256)] })
      await alter(broker, { upsertions: [upsertion(name, SHA_256, { iterations: 16_384 })] })
      await describe(broker, name)
      for (const mechanism of [SHA_512, SHA_512, SHA_256]) {
        await alter(broker, { deletions: [{ name, mechanism }] })
        await describe(broker, name)
      }
      await alter(broker, {})
    },
  },
  {
    title: 'refuses a bad name, mechanism or count of iterations, and serves the other users',
    errors: ['UNACCEPTABLE_CREDENTIAL', 'UNSUPPORTED_SASL_MECHANISM'],
    async run(broker) {
      const upsertions = [
        upsertion('', SHA_256),
        upsertion(broker.name('good'), SHA_256),
        ...[0, 3, -1].map((mechanism) => upsertion(broker.name(`m${mechanism}`), mechanism)),
        ...[-1, 0, 4095, 16_385].map((iterations) =>
          upsertion(broker.name(`i${iterations}`), SHA_512, { iterations }),
        ),
      ]
      await alter(broker, { upsertions })
      const deletions = ['', broker.name('good')].map((name) => ({ name, mechanism: 0 }))
      await alter(broker, { deletions })
      await describe(broker, broker.name('good'))
    },
  },
  {
    title: 'changes nothing of a user who is named twice, and tells the first fault',
    errors: ['DUPLICATE_RESOURCE', 'RESOURCE_NOT_FOUND', 'UNACCEPTABLE_CREDENTIAL'],
    async run(broker) {
      const name = broker.name('user')
      const [good, bad] = [8192, 1].map((iterations) => upsertion(name, SHA_512, { iterations }))
      const [held, lacking] = [SHA_256, SHA_512].map((mechanism) => ({ name, mechanism }))
      await alter(broker, { upsertions: [upsertion(name, SHA_256)] })
      for (const request of [
        { upsertions: [good, upsertion(name, SHA_256)] },
        { upsertions: [good, good, good] },
        { upsertions: [good, bad] },
        { upsertions: [bad, good] },
        { deletions: [held, held] },
        { deletions: [held], upsertions: [good] },
        { deletions: [lacking], upsertions: [good] },
      ]) {
        await alter(broker, request)
      }
      await describe(broker, name)
    },
  },
  {
    title: 'refuses a credential with which nobody could log in',
    differences: [UNUSABLE_CREDENTIAL],
    async run(broker) {
      const upsertions = [
        upsertion(broker.name('short'), SHA_256, { saltedPassword: Buffer.alloc(5) }),
        upsertion(broker.name('unsalted'), SHA_256, { salt: Buffer.alloc(0) }),
      ]
      await alter(broker, { upsertions })
    },
  },
]

const describeCases = [
  {
    title: 'answers once for each user, also a missing or a repeated one',
    errors: ['DUPLICATE_RESOURCE', 'RESOURCE_NOT_FOUND'],
    async run(broker) {
      const [one, two, none] = ['one', 'two', 'none'].map((suffix) => broker.name(suffix))
      await alter(broker, { upsertions: [upsertion(one, SHA_256), upsertion(two, SHA_512)] })
      await describe(broker, one, two, none, two, '')
    },
  },
  {
    title: 'lists every user for no list and for an empty one',
    async run(broker) {
      await alter(broker, { upsertions: [upsertion(broker.name('user'), SHA_512)] })
      await settle(broker)
      for (const users of [null, []]) {
        const own = broker.client
          .send(DescribeUserScramCredentialsApi, 0, { users })
          .then((all) => ({
            ...all,
            results: all.results.filter(({ user }) => user.startsWith(broker.prefix)),
          }))
        await broker.note(DescribeUserScramCredentialsApi, 0, own)
      }
    },
  },
]

export const FILES = [
  { api: AlterUserScramCredentialsApi, cases: alterCases },
  { api: DescribeUserScramCredentialsApi, cases: describeCases },
]
