import { isIPv4, isIPv6 } from 'node:net'

const IPV4_BITS = 32
const IPV6_BITS = 128
const IPV6_GROUPS = 8
/** The upper 96 bits of an IPv4 address in IPv6's form. */
const IPV4_MAPPED = 0xffffn

export interface IpAddress {
  readonly bitCount: number
  readonly bits: bigint
}

/** A host in CIDR notation. */
export interface HostRange extends IpAddress {
  readonly hostBitCount: bigint
}

/** As in Java, an IPv4 address in IPv6's form counts as IPv4. A zone is dropped. */
export function parseIpAddress(text: string): IpAddress | undefined {
  if (isIPv4(text)) return { bitCount: IPV4_BITS, bits: joinBits(text.split('.').map(Number), 8n) }
  if (!isIPv6(text)) return undefined
  // A URL spells every group in hexadecimal, which leaves only the gap to fill.
  const compressed = new URL(`tcp://[${text.replace(/%.*/, '')}]`).hostname.slice(1, -1)
  const [head = [], tail = []] = compressed
    .split('::')
    .map((part) => (part === '' ? [] : part.split(':').map((group) => parseInt(group, 16))))
  const gap = Array.from({ length: IPV6_GROUPS - head.length - tail.length }, () => 0)
  const bits = joinBits([...head, ...gap, ...tail], 16n)
  return bits >> BigInt(IPV4_BITS) === IPV4_MAPPED
    ? { bitCount: IPV4_BITS, bits: BigInt.asUintN(IPV4_BITS, bits) }
    : { bitCount: IPV6_BITS, bits }
}

/** The one spelling by which an ACL names an address: Java's, with all eight groups of IPv6. */
export function aclHostOf({ bitCount, bits }: IpAddress): string {
  const [width, radix, separator] = bitCount === IPV4_BITS ? [8, 10, '.'] : [16, 16, ':']
  return Array.from({ length: bitCount / width }, (_, index) =>
    BigInt.asUintN(width, bits >> BigInt(bitCount - width * (index + 1))).toString(radix),
  ).join(separator)
}

export function parseHostRange(text: string): HostRange | undefined {
  const [, network = '', prefix] = /^([^/]+)\/(\d{1,3})$/.exec(text) ?? []
  const isIpv6 = network.includes(':')
  // Kafka reads a leading zero as decimal padding, and Node refuses it.
  const address = parseIpAddress(isIpv6 ? network : network.replaceAll(/\b0{1,2}(?=\d)/g, ''))
  if (address?.bitCount !== (isIpv6 ? IPV6_BITS : IPV4_BITS)) return undefined
  const hostBitCount = BigInt(address.bitCount - Number(prefix))
  return hostBitCount < 0n ? undefined : { ...address, hostBitCount }
}

export function isInRange(address: IpAddress, range: HostRange): boolean {
  const differingBits = (address.bits ^ range.bits) >> range.hostBitCount
  return address.bitCount === range.bitCount && differingBits === 0n
}

function joinBits(parts: readonly number[], width: bigint): bigint {
  return parts.reduce((bits, part) => (bits << width) | BigInt(part), 0n)
}
