import test from 'ava'
import fc from 'fast-check'
import { Deadlines } from '#dist/coordinator/deadlines.js'

const OWNERS = [{}, {}, {}]
const change = fc.record({
  verb: fc.constantFrom('set', 'set', 'set', 'set', 'cancel', 'cancelAll'),
  owner: fc.nat(OWNERS.length - 1),
  name: fc.nat(7).map(String),
  atMs: fc.nat(50),
})

test('deadlines come due in order, however they were moved and cancelled', (t) => {
  const property = fc.property(fc.array(change, { maxLength: 100, size: 'max' }), (changes) => {
    const deadlines = new Deadlines()
    let model = []
    for (const { verb, owner, name, atMs } of changes) {
      deadlines[verb](OWNERS[owner], name, atMs, atMs)
      model = model.filter((e) => e.owner !== owner || (verb !== 'cancelAll' && e.name !== name))
      if (verb === 'set') model.push({ owner, name, atMs })
    }
    const due = []
    for (let next; (next = deadlines.takeDue(40));) due.push(next.action)
    const times = model.map(({ atMs }) => atMs).toSorted((a, b) => a - b)
    t.deepEqual(
      due,
      times.filter((atMs) => atMs <= 40),
    )
    t.is(
      deadlines.nextMs,
      times.find((atMs) => atMs > 40),
    )
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})
