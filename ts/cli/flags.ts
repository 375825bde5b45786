// The flags that commands share, and parsers for their values.
import { InvalidArgumentError, Option } from 'commander'
import { parseAddress, type Address } from '../config/listener-address.js'
import { int } from '../config/value-types.js'
import type { OutputFlags } from './output.js'

export interface ClientFlags extends OutputFlags {
  readonly bootstrapServer: readonly Address[]
}

export function bootstrapServerOption(): Option {
  return new Option('--bootstrap-server <host:port>', 'a broker, or several with commas between')
    .argParser(parseAddresses)
    .default([{ host: 'localhost', port: 9092 }], 'localhost:9092')
}

export function jsonOption(): Option {
  return new Option('--json', 'print the result as JSON')
}

export function integerFrom(min: number, max: number): (text: string) => number {
  const type = int(min, max)
  return (text) => {
    const value = type.parse(text)
    if (value === undefined) throw new InvalidArgumentError(`It must be ${type.expected}.`)
    return value
  }
}

export function collect(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text]
}

function parseAddresses(list: string): Address[] {
  return list.split(',').map((text) => {
    const address = parseAddress(text.trim())
    if (address?.host && address.port > 0) return address
    throw new InvalidArgumentError('Write it as host:port.')
  })
}
