// Rewrites the tables of docs/configuration.md from the broker's own tables of settings.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

// The scripts compile before the broker does, so its types are not at hand.
interface Setting {
  readonly type: { readonly expected: string }
  readonly default: string
  readonly kafkaDefault?: string
  readonly brokerName?: string
  readonly synonyms?: readonly { readonly name: string }[]
  readonly meaning: string
}
type Table<Row = Setting> = Readonly<Record<string, Row>>
interface Refusal {
  readonly asksFor: string
  readonly harmless?: readonly string[]
}

const broker: { BROKER_SETTING_GROUPS: Table<Table> } = require('#dist/config/broker-settings.js')
const topic: Record<
  'EFFECTIVE_TOPIC_SETTINGS' | 'STORED_TOPIC_SETTINGS',
  Table
> = require('#dist/config/topic-settings.js')
const refusals: { REFUSED_SETTINGS: Table<Refusal> } = require('#dist/config/refusals.js')

export const PAGE_PATH = join(__dirname, '../../docs/configuration.md')

/** The page with the text between each `<!-- table: NAME -->` and `<!-- end -->` renewed. */
export function withCurrentTables(page: string): string {
  const tables = {
    broker: Object.entries(broker.BROKER_SETTING_GROUPS)
      .map(([title, settings]) => `### ${title}\n\n${brokerTable(settings)}`)
      .join('\n\n'),
    topic: topicTable(topic.EFFECTIVE_TOPIC_SETTINGS, 'Meaning'),
    stored: topicTable(topic.STORED_TOPIC_SETTINGS, 'What happens'),
    refused: refusalTable(refusals.REFUSED_SETTINGS),
  }
  return Object.entries(tables).reduce((text, [name, content]) => {
    const marker = `<!-- table: ${name} -->`
    const start = text.indexOf(marker)
    const end = text.indexOf('<!-- end -->', start)
    if (start < 0 || end < 0) throw new Error(`The page lacks ${marker} or its <!-- end -->`)
    return `${text.slice(0, start)}${marker}\n\n${content}\n\n${text.slice(end)}`
  }, page)
}

function brokerTable(settings: Table): string {
  return table(
    ['Setting', 'Default', 'Values', 'Meaning'],
    Object.entries(settings).map(([name, setting]) => [
      names(name, setting),
      defaultOf(setting),
      valuesOf(setting),
      setting.meaning,
    ]),
  )
}

function topicTable(settings: Table, lastHeading: string): string {
  return table(
    ['Topic setting', 'Broker setting', 'Default', 'Values', lastHeading],
    Object.entries(settings).map(([name, setting]) => [
      code(name),
      setting.brokerName === undefined ? '' : names(setting.brokerName, setting),
      defaultOf(setting),
      valuesOf(setting),
      setting.meaning,
    ]),
  )
}

function refusalTable(refused: Table<Refusal>): string {
  return table(
    ['Setting', 'Asks for', 'Accepted when'],
    Object.entries(refused).map(([name, { asksFor, harmless = [] }]) => [
      code(name),
      asksFor,
      ['empty', ...harmless.map(code)].join(' or '),
    ]),
  )
}

function names(name: string, { synonyms = [] }: Setting): string {
  return [{ name }, ...synonyms].map((synonym) => code(synonym.name)).join(', ')
}

function defaultOf(setting: Setting): string {
  const shown = (text: string): string => (text === '' ? 'none' : code(text))
  const kafka = setting.kafkaDefault === undefined ? '' : ` (Kafka: ${shown(setting.kafkaDefault)})`
  return shown(setting.default) + kafka
}

function valuesOf(setting: Setting): string {
  return setting.type.expected.replace(/^an? /, '').replace('*', '`*`')
}

function code(text: string): string {
  return `\`${text}\``
}

function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return [headings, headings.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n')
}

if (require.main === module) {
  writeFileSync(PAGE_PATH, withCurrentTables(readFileSync(PAGE_PATH, 'utf8')))
}
