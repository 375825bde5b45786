import { formatAddress, parseAddress } from '../../config/listener-address.js'
import { StartError } from '../../config/start-error.js'

const DEFAULT_PORT = 2181

/** Every path in a write repeats the chroot, and a write's size is limited. */
const MAX_CHROOT_BYTES = 255

/** What ZooKeeper allows in a node's name. */
const NAME = /^(?!\.\.?$)[ -~\u00a0-\ud7ff\uf900-\uffef]+$/

/** ZooKeeper allows these too, but they come of a slip, which would found a second cluster. */
const STRAY = /[\s,;#"']/

export interface ZooKeeperAddress {
  /** Each is `host:port`. */
  readonly hosts: readonly string[]
  /** Empty, or a path with no slash at its end. */
  readonly chroot: string
}

/** Reads a connect string: `host:port,host:port/chroot`. */
export function parseConnectString(text: string): ZooKeeperAddress {
  const refuse = (problem: string) =>
    new StartError(
      `zookeeper.connect ${JSON.stringify(text)} ${problem}: write it as host:port,host:port/chroot, such as zk1:2181,zk2:2181/klamm`,
    )
  const [servers = '', ...names] = text.trim().replace(/\/$/, '').split('/')
  const hosts = servers
    .replace(/,\s*$/, '')
    .split(',')
    .map((untrimmed) => {
      const server = untrimmed.trim()
      const address = parseAddress(/^[^:]*$|]$/.test(server) ? `${server}:${DEFAULT_PORT}` : server)
      if (address?.host && address.port > 0 && !address.host.endsWith(':')) {
        return formatAddress(address)
      }
      throw refuse(`has the malformed server ${JSON.stringify(server)}`)
    })
  const chroot = names.map((name) => `/${name}`).join('')
  if (!names.every((name) => NAME.test(name))) throw refuse('has a malformed chroot')
  const stray = STRAY.exec(chroot)?.[0]
  if (stray !== undefined) throw refuse(`has ${JSON.stringify(stray)} in its chroot`)
  if (names[0] === 'zookeeper') throw refuse("has a chroot in ZooKeeper's own /zookeeper")
  if (Buffer.byteLength(chroot) > MAX_CHROOT_BYTES) {
    throw refuse(`has a chroot of more than ${MAX_CHROOT_BYTES} bytes`)
  }
  return { hosts, chroot }
}
