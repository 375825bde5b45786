const LATENCY_MS = 1
const BACKLOG_POLL_MS = 50

/** A line that behaves as TCP does: in order, so that a lost message holds up all behind it. */
export function dial(from, address, events) {
  const { world } = from
  const to = [...world.nodes.values()].find(({ endpoints }) => endpoints[0].host === address.host)
  const fate = (call) => world.fate(from.id, to?.id, call)
  const reach = (node, delayMs = LATENCY_MS) =>
    new Promise((resolve) => (node ?? world.scheduler).after(delayMs, resolve))
  const forever = new Promise(() => {})
  let isClosed = false
  const end = async (refused) => {
    await reach(from)
    if (!isClosed) events.onClose({ refused, message: refused ? 'refused' : 'closed' })
    isClosed = true
  }

  // The kernel accepts for a process that is paused or does not serve yet.
  let last = reach(undefined).then(async () => {
    if (fate() === 'lost') return forever
    if (to === undefined || to.isDead || fate() === 'refused') return end(true).then(() => forever)
    to.inbound.add(() => end(false))
    await reach(from)
    if (!isClosed) events.onOpen?.()
  })
  const exchange = async (message, done) => {
    const { call } = JSON.parse(message)
    if (isClosed || fate(call) === 'lost') return forever
    await reach(to)
    while (!to.isServing) await reach(to, BACKLOG_POLL_MS)
    const answer = await to.member.serveChannel(message)
    if (to.isDead || fate(`${call} answer`) === 'lost') return forever
    await reach(from)
    if (!isClosed) done(answer)
  }
  return {
    send: (message, done) => void (last = last.then(() => exchange(message, done))),
    close: () => void (isClosed = true),
  }
}
