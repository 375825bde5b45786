import type { VNode } from 'preact'
import { useState } from 'preact/hooks'

import { FormDialog } from '../../components/dialog.js'
import { Field, numberIn, type Pair, Pairs } from '../../components/inputs.js'
import { call } from '../../data/call.js'
import { topicLink } from '../../routes.js'

export function CreateTopic({ onClose }: { onClose: () => void }): VNode {
  const [topic, setTopic] = useState('')
  const [partitions, setPartitions] = useState('')
  const [replicas, setReplicas] = useState('')
  const [settings, setSettings] = useState<readonly Pair[]>([])
  const create = async (): Promise<string> => {
    await call('createTopic', {
      topic,
      partitionCount: numberIn(partitions),
      replicationFactor: numberIn(replicas),
      settings: Object.fromEntries(settings.map(({ name, value }) => [name.trim(), value])),
    })
    location.hash = topicLink(topic)
    return `Created the topic ${topic}.`
  }
  const count = { type: 'number', min: 1, placeholder: 'Default' } as const
  return (
    <FormDialog title="Create a topic" verb="Create" action={create} onClose={onClose}>
      <Field
        label="Name"
        hint="Letters, digits, dots, underscores and hyphens."
        required
        autofocus
        value={topic}
        onChange={setTopic}
      />
      <div class="fields">
        <Field label="Partitions" {...count} value={partitions} onChange={setPartitions} />
        <Field label="Replicas" {...count} value={replicas} onChange={setReplicas} />
      </div>
      <Pairs label="Settings" noun="setting" value={settings} onChange={setSettings} />
    </FormDialog>
  )
}
