import { until } from './until.mjs'

const STOPPED_CLOCK = { after: () => ({ cancel() {} }) }

/** Lifts the time limit of a TestBroker's verifications, local and remote. */
export function waitForVerdictsForever(broker) {
  const { options } = broker.server.loop.sink.broker.verifier
  options.clock = options.brokers.options.clock = STOPPED_CLOCK
}

/**
 * Catches what a TestBroker's transaction coordinator says to partition leaders, after it has
 * decided. Each is `{ deliver(), replace(errorCode) }`. Unless `expires` is set, this broker's own
 * verifications wait for as long as the test needs.
 */
export function holdVerdicts(broker, { expires = false } = {}) {
  const { transactions } = broker.server.parts
  if (!expires) waitForVerdictsForever(broker)
  const addPartitions = transactions.addPartitions.bind(transactions)
  const caught = []
  transactions.addPartitions = async (request, version) => {
    const result = await addPartitions(request, version)
    if (version < 4) return result
    return new Promise((resolve) => {
      const replace = (errorCode) => resolve({ errorCode, missing: [] })
      caught.push({ deliver: () => resolve(result), replace })
    })
  }
  return {
    next: () => until(() => caught.shift()),
    stop: () => (transactions.addPartitions = addPartitions),
  }
}
