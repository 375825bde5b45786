import test from 'ava'
import { Rule, Rules } from '#dist/quotas/rules.js'

/** In the order of Kafka's manual. */
const LEVELS = [
  { user: 'alice', 'client-id': 'etl' },
  { user: 'alice', 'client-id': null },
  { user: 'alice' },
  { user: null, 'client-id': 'etl' },
  { user: null, 'client-id': null },
  { user: null },
  { 'client-id': 'etl' },
  { 'client-id': null },
]
const OTHERS = [{ user: 'bob' }, { user: 'alice', 'client-id': 'web' }, { 'client-id': 'web' }]

function rulesOf(entities, others = []) {
  const rules = new Rules('producer_byte_rate')
  const all = entities.map((entity) => ({ entity, quotas: { producer_byte_rate: 1 } }))
  rules.replace([...all, ...others])
  return rules
}

test('of any set of the eight levels, the most specific applies', (t) => {
  for (let bits = 0; bits < 2 ** LEVELS.length; bits++) {
    const present = LEVELS.filter((_, level) => bits & (1 << level))
    t.is(rulesOf([...OTHERS, ...present.toReversed()]).find('alice', 'etl')?.entity, present[0])
  }
})

test('an entity that has only other quotas does not hide a lower level', (t) => {
  const rules = rulesOf([LEVELS[7]], [{ entity: LEVELS[0], quotas: { consumer_byte_rate: 1 } }])
  t.is(rules.find('alice', 'etl').entity, LEVELS[7])
})

test('clients share a rate if they agree in the parts that the entity has', (t) => {
  for (const entity of LEVELS) {
    const rule = new Rule(entity)
    const own = rule.rateKey('alice', 'etl')
    t.is(own === rule.rateKey('bob', 'etl'), !('user' in entity))
    t.is(own === rule.rateKey('alice', 'web'), !('client-id' in entity))
  }
})

test("no choice of names reaches another's rate, or makes a long key", (t) => {
  const [both, user, client] = [LEVELS[4], LEVELS[5], LEVELS[7]].map((entity) => new Rule(entity))
  const long = 'x'.repeat(30_000)
  const keys = [
    both.rateKey('a', 'b'),
    both.rateKey('a/b', ''),
    both.rateKey('a', ''),
    user.rateKey('a', ''),
    user.rateKey('a/b', ''),
    client.rateKey('', '1:a'),
    client.rateKey('', `${long}1`),
    client.rateKey('', `${long}2`),
  ]
  t.is(new Set(keys).size, keys.length)
  t.true(keys.every((key) => key.length <= 128))
})
