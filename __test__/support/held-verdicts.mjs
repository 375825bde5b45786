import { until } from './until.mjs'

/**
 * Catches what a TestBroker's transaction coordinator says to partition leaders, after it has
 * decided. Each is `{ deliver(), replace(errorCode) }`. Unless `expires` is set, this broker's own
 * verifications wait for as long as the test needs.
 */
export function holdVerdicts(broker, { expires = false } = {}) {
  const { transactions, verifier } = broker.server.loop.sink.broker
  if (!expires) verifier.options.clock = { after: () => ({ cancel() {} }) }
  const addPartitions = transactions.addPartitions.bind(transactions)
  const caught = []
  transactions.addPartitions = async (request) => {
    const result = await addPartitions(request)
    if (request.version < 4) return result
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
