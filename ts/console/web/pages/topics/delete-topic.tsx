import type { VNode } from 'preact'
import { useState } from 'preact/hooks'

import type { TopicRow } from '../../../contract.js'
import { FormDialog } from '../../components/dialog.js'
import { Field } from '../../components/inputs.js'
import { call } from '../../data/call.js'
import { TOPICS_LINK } from '../../routes.js'
import { plural } from '../../text/format.js'

export function DeleteTopic({ topic, onClose }: { topic: TopicRow; onClose: () => void }): VNode {
  const [typed, setTyped] = useState('')
  // Not a topic that takes the name while the dialog is open.
  const [topicId] = useState(topic.id)
  const remove = async (): Promise<string> => {
    await call('deleteTopic', { topic: topic.name, topicId })
    location.hash = TOPICS_LINK
    return `Deleted the topic ${topic.name}.`
  }
  return (
    <FormDialog
      title="Delete this topic?"
      verb="Delete"
      isDangerous
      isBlocked={typed !== topic.name}
      action={remove}
      onClose={onClose}
    >
      <p>
        <strong>{topic.name}</strong> has {plural(topic.records, 'record')} in{' '}
        {plural(topic.partitionCount, 'partition')}. Deleting it cannot be undone.
      </p>
      <Field label="Type its name to confirm" autofocus value={typed} onChange={setTyped} />
    </FormDialog>
  )
}
