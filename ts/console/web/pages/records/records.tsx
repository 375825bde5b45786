// The tab that browses, searches and tails a topic's records.

import type { VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'

import type { ShownRecord, TopicRow } from '../../../contract.js'
import { Segments } from '../../components/inputs.js'
import { useStore } from '../../data/store.js'
import { refreshQueries, writes } from '../../data/use-query.js'
import { recordsLink } from '../../routes.js'
import { Browse } from './browse.js'
import { ChoicesForm } from './choices-form.js'
import { type Choices, choicesIn, queryOf } from './choices.js'
import { type Format, FORMATS } from './reading.js'
import { RecordDialog } from './record-dialog.js'
import { Tail } from './tail.js'

export function Records(props: { topic: TopicRow; parameters: URLSearchParams }): VNode {
  const { name, partitionCount } = props.topic
  const inUrl = props.parameters.toString()
  const choices = useMemo(() => choicesIn(props.parameters), [inUrl])
  const query = useMemo(() => queryOf(name, choices), [choices])
  const [format, setFormat] = useState<Format>('auto')
  const [opened, setOpened] = useState<ShownRecord>()
  const writeCount = useStore(writes)
  const apply = (next: Choices): void => {
    const link = recordsLink(name, next)
    if (link === recordsLink(name, choices)) refreshQueries()
    else location.hash = link
  }
  const view = {
    query,
    format,
    onOpen: setOpened,
    formatSwitch: (
      <Segments label="Show as" options={FORMATS} value={format} onChange={setFormat} />
    ),
  }
  return (
    <section class="card records">
      <ChoicesForm choices={choices} partitionCount={partitionCount} onApply={apply} />
      {choices.tail ? (
        <Tail key={inUrl} {...view} />
      ) : (
        <Browse key={`${inUrl} ${writeCount}`} {...view} />
      )}
      {opened && (
        <RecordDialog
          topic={name}
          listed={opened}
          format={format}
          onClose={() => setOpened(undefined)}
        />
      )}
    </section>
  )
}
