import type { VNode } from 'preact'

import type { BrokerRow, Cluster } from '../../../contract.js'
import { Badge } from '../../components/feedback.js'
import { Link, Name } from '../../components/name.js'
import { Card } from '../../components/page.js'
import { type Column, Table } from '../../components/table.js'
import { brokerLink } from '../../routes.js'
import { formatBytes, formatCount, UNKNOWN } from '../../text/format.js'

const STATES = {
  up: { tone: 'good', label: 'Up' },
  down: { tone: 'bad', label: 'Down' },
  unreachable: { tone: 'warn', label: 'Unreachable' },
} as const

export function BrokerBadges(props: { broker: BrokerRow; controllerId?: number | null }): VNode {
  const { tone, label } = STATES[props.broker.state]
  return (
    <>
      <Badge tone={tone}>{label}</Badge>
      {props.broker.id === props.controllerId && <Badge tone="info">Controller</Badge>}
    </>
  )
}

export function Brokers({ cluster: { brokers, controllerId } }: { cluster: Cluster }): VNode {
  const nameOr = (text: string | null) => (text === null ? UNKNOWN : <Name of={text} />)
  const columns: (Column<BrokerRow> | false)[] = [
    { title: 'Broker', cell: ({ id }) => <Link to={brokerLink(id)} name={`Broker ${id}`} /> },
    { title: 'State', cell: (row) => <BrokerBadges broker={row} controllerId={controllerId} /> },
    { title: 'Address', class: 'mono', cell: ({ address }) => nameOr(address) },
    brokers.some(({ rack }) => rack !== null) && {
      title: 'Rack',
      cell: ({ rack }) => nameOr(rack),
    },
    { title: 'Leaders', class: 'number', cell: ({ leaders }) => formatCount(leaders) },
    { title: 'Replicas', class: 'number', cell: ({ replicas }) => formatCount(replicas) },
    { title: 'Size', class: 'number', cell: ({ sizeBytes }) => formatBytes(sizeBytes) },
    { title: 'Free disk', class: 'number', cell: ({ usableBytes }) => formatBytes(usableBytes) },
  ]
  return (
    <Card title="Brokers">
      <Table label="Brokers" columns={columns} rows={brokers} keyOf={({ id }) => id} />
    </Card>
  )
}
