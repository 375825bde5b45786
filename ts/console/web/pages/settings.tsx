// The settings of a topic or of a broker.

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'

import type { SettingRow, Settings } from '../../contract.js'
import { Badge } from '../components/feedback.js'
import { Checkbox, Filter } from '../components/inputs.js'
import { Loaded } from '../components/loaded.js'
import { Name } from '../components/name.js'
import { type Column, NoMatch, Table } from '../components/table.js'
import type { Query } from '../data/use-query.js'
import { formatBytes, formatDuration, UNKNOWN } from '../text/format.js'

const SOURCES: Readonly<Record<SettingRow['source'], string>> = {
  topic: 'This topic',
  broker: 'This broker',
  cluster: 'The cluster',
  static: 'Start-up settings',
  default: 'Default',
}

const COLUMNS: readonly Column<SettingRow>[] = [
  { title: 'Name', class: 'name mono', cell: ({ name }) => <Name of={name} /> },
  { title: 'Value', class: 'name', cell: valueOf },
  {
    title: 'Set by',
    cell: ({ source }) => (
      <Badge tone={source === 'default' ? 'neutral' : 'info'}>{SOURCES[source]}</Badge>
    ),
  },
]

function valueOf({ name, value, isSensitive }: SettingRow): VNode {
  if (value === null) return <span class="muted">{isSensitive ? 'Hidden' : UNKNOWN}</span>
  return (
    <>
      <code>
        <Name of={value} />
      </code>{' '}
      <span class="muted gloss">{glossOf(name, Number(value))}</span>
    </>
  )
}

/** A long number in a unit that can be read at a glance. */
function glossOf(name: string, value: number): string | null {
  if (!Number.isSafeInteger(value) || value < 1000) return null
  if (name.endsWith('.ms')) return formatDuration(value)
  return name.endsWith('.bytes') ? formatBytes(value) : null
}

/** What someone has set comes first. */
const rankOf = ({ source }: SettingRow): number => Number(source === 'default')

interface SettingsCardProps {
  query: Query<Settings>
  onEdit?: ((setting: SettingRow) => void) | undefined
}

export function SettingsCard({ query, onEdit }: SettingsCardProps): VNode {
  const [filter, setFilter] = useState('')
  const [hasDefaults, setHasDefaults] = useState(true)
  const isShown = ({ name, source }: SettingRow): boolean => {
    return name.includes(filter.trim().toLowerCase()) && (hasDefaults || source !== 'default')
  }
  const edit: Column<SettingRow> = {
    title: 'Edit',
    class: 'action',
    cell: (setting) =>
      !setting.isReadOnly && (
        <button class="plain" aria-label={`Edit ${setting.name}`} onClick={() => onEdit?.(setting)}>
          Edit
        </button>
      ),
  }
  return (
    <section class="card">
      <div class="toolbar">
        <Filter label="Filter settings" value={filter} onChange={setFilter} />
        <Checkbox label="Show defaults" value={hasDefaults} onChange={setHasDefaults} />
      </div>
      <Loaded query={query}>
        {({ settings }) =>
          settings.some(isShown) ? (
            <Table
              label="Settings"
              columns={[...COLUMNS, onEdit !== undefined && edit]}
              rows={settings.filter(isShown).toSorted((a, b) => rankOf(a) - rankOf(b))}
              keyOf={({ name }) => name}
            />
          ) : (
            <NoMatch />
          )
        }
      </Loaded>
    </section>
  )
}
