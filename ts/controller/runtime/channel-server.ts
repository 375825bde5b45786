import { quoted } from '../../logging/printable.js'
import { ApiError, ErrorCode } from '../../protocol/errors.js'
import type { ControllerReply } from '../messages.js'
import type { ActiveController } from './active-controller.js'
import { refusal, undecided } from './calls.js'
import { checked, decodeRequest, encodeReply } from './envelope.js'
import { HEARTBEAT_SHAPE, isRemoteOperation, requestShape } from './request-shapes.js'

/** Answers one message from another broker. `active` is this broker's controller, if it is one. */
export async function serveMessage(
  message: Buffer,
  clusterId: string,
  active: ActiveController | undefined,
): Promise<Buffer> {
  try {
    return encodeReply(await answer(message, clusterId, active))
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    return encodeReply(refusal(error.code, error.message))
  }
}

async function answer(
  message: Buffer,
  ownClusterId: string,
  active: ActiveController | undefined,
): Promise<ControllerReply<unknown>> {
  const { clusterId, call, request } = decodeRequest(message)
  if (clusterId !== ownClusterId) {
    const cause = `The broker at this address belongs to cluster ${ownClusterId}, not to ${quoted(clusterId)}.`
    return refusal(ErrorCode.INCONSISTENT_CLUSTER_ID, cause)
  }
  if (active === undefined) {
    return undecided(ErrorCode.NOT_CONTROLLER, 'That broker is not the controller.')
  }
  if (call === 'heartbeat') return active.heartbeat(checked(HEARTBEAT_SHAPE, request))
  if (isRemoteOperation(call)) return active.handle(call, checked(requestShape(call), request))
  const cause = `The controller does not serve ${quoted(call)}. It may need an upgrade.`
  return refusal(ErrorCode.UNSUPPORTED_VERSION, cause)
}
