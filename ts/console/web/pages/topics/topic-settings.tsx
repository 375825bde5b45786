import type { VNode } from 'preact'
import { useState } from 'preact/hooks'

import type { SettingRow } from '../../../contract.js'
import { FormDialog } from '../../components/dialog.js'
import { Checkbox, Field } from '../../components/inputs.js'
import { call } from '../../data/call.js'
import { useMayWrite } from '../../data/session.js'
import { useQuery } from '../../data/use-query.js'
import { SettingsCard } from '../settings.js'

export function TopicSettings({ topic }: { topic: string }): VNode {
  const [edited, setEdited] = useState<SettingRow>()
  return (
    <>
      <SettingsCard
        query={useQuery('topicSettings', { topic })}
        onEdit={useMayWrite() ? setEdited : undefined}
      />
      {edited && <Edit topic={topic} setting={edited} onClose={() => setEdited(undefined)} />}
    </>
  )
}

function Edit(props: { topic: string; setting: SettingRow; onClose: () => void }): VNode {
  const { topic, setting, onClose } = props
  const [value, setValue] = useState(setting.value ?? '')
  const [isDefault, setDefault] = useState(false)
  const save = async (): Promise<string> => {
    await call('alterTopicSettings', { topic, edits: { [setting.name]: isDefault ? null : value } })
    return `Changed ${setting.name}.`
  }
  return (
    <FormDialog title="Change a setting" verb="Save" action={save} onClose={onClose}>
      <Field
        label={setting.name}
        autofocus
        disabled={isDefault}
        value={value}
        onChange={setValue}
      />
      {setting.source === 'topic' && (
        <Checkbox label="Go back to the default" value={isDefault} onChange={setDefault} />
      )}
    </FormDialog>
  )
}
