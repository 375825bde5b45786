import { errorName } from '#dist/protocol/errors.js'
import { ZERO_UUID } from '#dist/protocol/uuid.js'

export const [TOPIC, BROKER, GROUP] = [2, 4, 32]
export const [SET, DELETE, APPEND, SUBTRACT] = [0, 1, 2, 3]

export const errorsOf = (results) => results.map(({ errorCode }) => errorName(errorCode))

export const named = (name) => ({ name, topicId: ZERO_UUID })

export const growth = (name, count) => ({ name, count, assignments: null })

export const settings = (values) => ({
  configs: Object.entries(values).map(([name, value]) => ({ name, value })),
})

/** An edit is `[name, value, operation]`; the operation is SET unless given. */
export function resource(resourceType, resourceName, ...edits) {
  const configs = edits.map(([name, value, configOperation = SET]) => ({
    name,
    value,
    configOperation,
  }))
  return { resourceType, resourceName, configs }
}
