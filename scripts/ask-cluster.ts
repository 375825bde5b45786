import { connect } from 'node:net'

/** Size, Metadata, version 1, correlation id, no client id, no topics. */
const METADATA_REQUEST = Buffer.from('0000000e' + '0003000100000000ffff' + '00000000', 'hex')
const SIZE_BYTES = 4
/** After the answer's size and correlation id. */
const BROKER_COUNT_OFFSET = 8
const TIMEOUT_MS = 2000

export interface ClusterView {
  readonly brokerIds: readonly number[]
  readonly controllerId: number
}

/** What one broker says of its cluster, or undefined if it does not answer. */
export async function askCluster(address: string): Promise<ClusterView | undefined> {
  const { hostname, port } = new URL(`tcp://${address}`)
  const socket = connect({
    host: hostname,
    port: Number(port),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
  try {
    socket.write(METADATA_REQUEST)
    let answer = Buffer.alloc(0)
    for await (const chunk of socket) {
      answer = Buffer.concat([answer, chunk as Buffer])
      const isWhole =
        answer.length > SIZE_BYTES && answer.length >= SIZE_BYTES + answer.readInt32BE()
      if (isWhole) return decode(answer)
    }
    return undefined
  } catch {
    return undefined
  }
}

function decode(answer: Buffer): ClusterView {
  let at = BROKER_COUNT_OFFSET
  const int32 = () => answer.readInt32BE((at += 4) - 4)
  const skipText = () => (at += 2 + Math.max(0, answer.readInt16BE(at)))
  const brokerIds = Array.from({ length: int32() }, () => {
    const id = int32()
    skipText() // host
    int32() // port
    skipText() // rack
    return id
  })
  return { brokerIds, controllerId: int32() }
}
