import test from 'ava'
import { Coordinator } from './coordinator.mjs'
import * as ask from './requests.mjs'
import { errorOf } from './requests.mjs'

test("a group's own session timeout fences its members, and no other group's", (t) => {
  const c = new Coordinator()
  c.configureGroup('g', { 'consumer.session.timeout.ms': '60000' })
  const own = ask.enter(c, 'a')
  const other = ask.enter(c, 'b', { groupId: 'other' })
  c.advance(59_999)
  t.is(errorOf(ask.beat(c, other, { groupId: 'other' })), 'UNKNOWN_MEMBER_ID')
  t.is(errorOf(ask.beat(c, own)), 'NONE')
  c.advance(60_000)
  t.is(errorOf(ask.beat(c, own)), 'UNKNOWN_MEMBER_ID')
})

test("a member is told its group's changed interval at its next heartbeat", (t) => {
  const c = new Coordinator()
  const member = ask.enter(c, 'a')
  c.configureGroup('g', { 'consumer.heartbeat.interval.ms': '15000' })
  t.is(ask.beat(c, member).heartbeatIntervalMs, 15_000)
  c.configureGroup('g', {})
  t.is(ask.beat(c, member).heartbeatIntervalMs, 5000)
})

test("a group's interval never outlasts a session that this broker keeps shorter", (t) => {
  const c = new Coordinator({ consumerSessionTimeoutMs: 9000 })
  c.configureGroup('g', { 'consumer.heartbeat.interval.ms': '15000' })
  t.is(ask.enter(c, 'a').heartbeatIntervalMs, 3000)
})
