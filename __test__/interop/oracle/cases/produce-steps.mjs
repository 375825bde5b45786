import { FetchApi, ProduceApi } from '#dist/protocol/generated/apis.js'

import { buildBatch } from '../../../support/batches.mjs'
import { fetchRequest, produceRequest, recordsAt } from '../requests.mjs'

export const batch = (options) => buildBatch({ records: recordsAt(0, 2, 1), ...options })

/**
 * A case that sends `batches` to a new topic, one a request, and then reads what was stored. Each
 * is either options for `batch` or the records field as it is.
 */
export function sends(title, batches, { configs, readsBack = true, ...rest } = {}) {
  return {
    title,
    ...rest,
    async run(broker, version) {
      const topic = await broker.createTopic({ configs })
      for (const given of batches) {
        const records = given === null || Buffer.isBuffer(given) ? given : batch(given)
        await broker.ask(ProduceApi, version, produceRequest(topic, [{ records }]))
      }
      if (readsBack) await broker.ask(FetchApi, 12, fetchRequest(topic))
    },
  }
}
