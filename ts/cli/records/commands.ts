import { InvalidArgumentError, Option, type Command } from 'commander'
import { INT_MAX } from '../../config/value-types.js'
import { clientCommand, withClient } from '../client-command.js'
import { collect, integerFrom, integersFrom } from '../flags.js'
import { parseTime } from '../parse-time.js'
import type * as Consume from './consume.js'
import type * as Produce from './produce.js'
import { parseFormat, parseSeparator } from './template.js'

const SAFE_MAX = Number.MAX_SAFE_INTEGER

export function addRecordCommands(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  addProduce(program, stopSignal)
  addConsume(program, stopSignal)
}

function addProduce(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  const examples = [
    'echo hello | klamm produce orders',
    'klamm produce orders --key-separator : --header source=import < orders.txt',
    'klamm consume orders --exit-at-end --json | klamm produce orders-copy --json',
  ]
  const command = clientCommand(
    program,
    'produce <topic>',
    'write each line of standard input as a record',
    examples,
  )
    .addOption(new Option('-k, --key <key>', 'the key of every record').conflicts('json'))
    .addOption(keySeparatorOption('a line is a key, this and a value').conflicts('key'))
    .option('-H, --header <key=value>', 'add a header to every record; repeatable', collect)
    .addOption(
      new Option('--empty-as-null', 'send empty keys and values as null').conflicts('json'),
    )
    .option('-p, --partition <number>', 'write to this partition only', integerFrom(0, INT_MAX))
    .addOption(
      new Option('--repartition', 'with --json, ignore each "partition"').conflicts('partition'),
    )
    .addOption(
      new Option('-z, --compression <codec>', 'compress the batches')
        .choices(['none', 'gzip', 'snappy', 'lz4', 'zstd'])
        .default('none'),
    )
    .action((topic: string, flags: Produce.ProduceFlags) => {
      const { produce }: typeof Produce = require('./produce.js')
      return withClient(flags, stopSignal, (client) => produce(client, topic, flags, stopSignal), {
        handlesSignal: true,
        readsInput: true,
      })
    })
  describeJson(command, 'read a JSON record from each line, and print the result as JSON')
}

function addConsume(program: Command, stopSignal: Promise<NodeJS.Signals>): void {
  const examples = [
    'klamm consume orders --from-beginning --max-messages 10',
    "klamm consume orders --since 15m --exit-at-end --format '%d %p:%o %k %v\\n'",
    'klamm consume orders --group billing --json',
  ]
  const command = clientCommand(program, 'consume <topic>', 'print records as they come', examples)
    .option('--from-beginning', 'start at the oldest record, not after the newest')
    .addOption(
      new Option('-o, --offset <offset>', 'start here; -N starts N before the end')
        .argParser(integerFrom(-SAFE_MAX, SAFE_MAX))
        .conflicts(['fromBeginning', 'since', 'group']),
    )
    .addOption(
      new Option('--since <time>', 'start at a time, such as 2030-01-31T12:00Z or 15m')
        .argParser(parseTime)
        .conflicts(['fromBeginning', 'group']),
    )
    .addOption(
      new Option('-p, --partition <numbers>', 'read only these, with commas between')
        .argParser(integersFrom(0, INT_MAX))
        .conflicts('group'),
    )
    .option('-g, --group <id>', 'share the partitions in this group, and commit', parseGroupId)
    .addOption(
      new Option('--isolation <level>', 'whether to print open and aborted transactions')
        .choices(['read_uncommitted', 'read_committed'])
        .default('read_uncommitted'),
    )
    .option('-n, --max-messages <count>', 'stop after this many records', integerFrom(1, SAFE_MAX))
    .option('-e, --exit-at-end', 'read what the topic holds now, and stop')
    .addOption(keySeparatorOption('print the key and this before each value'))
    .addOption(
      new Option(
        '-f, --format <template>',
        '%k key, %v value, %h headers, %t topic, %p partition, %o offset, %T time in ms, %d date',
      )
        .argParser(parseFormat)
        .conflicts(['json', 'keySeparator']),
    )
    .action((topic: string, flags: Consume.ConsumeFlags) => {
      const { consume }: typeof Consume = require('./consume.js')
      return withClient(flags, stopSignal, (client) => consume(client, topic, flags, stopSignal), {
        handlesSignal: true,
      })
    })
  describeJson(command, 'print each record as a line of JSON, with nothing lost')
}

function keySeparatorOption(description: string): Option {
  return new Option('-K, --key-separator <text>', description)
    .argParser(parseSeparator)
    .conflicts('json')
}

function describeJson(command: Command, description: string): void {
  command.options.find(({ long }) => long === '--json')!.description = description
}

function parseGroupId(text: string): string {
  if (text === '') throw new InvalidArgumentError('It must name a group.')
  return text
}
