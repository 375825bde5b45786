import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'

import type { Mechanism, Session } from '../../contract.js'
import { Notice } from '../components/feedback.js'
import { Field, Select } from '../components/inputs.js'
import { Refusal } from '../components/loaded.js'
import { Brand } from '../components/page.js'
import { call, noteSessionChange } from '../data/call.js'
import { useSubmit } from '../data/use-submit.js'

export function LoginPage({ session }: { session: Session }): VNode {
  const { mechanisms, loginRefusal, listenerName } = session
  const [mechanism, setMechanism] = useState<Mechanism>(mechanisms[0] ?? 'PLAIN')
  const [username, setUsername] = useState('')
  const [password, setPassword] = useState('')
  const [token, setToken] = useState('')
  const { isBusy, problem, onSubmit } = useSubmit(async () => {
    const isToken = mechanism === 'OAUTHBEARER'
    await call(
      'login',
      isToken ? { mechanism, token: token.trim() } : { mechanism, username, password },
    )
    noteSessionChange()
  })
  useEffect(() => {
    document.title = 'Sign in · Klamm'
    document.querySelector('input')?.focus()
  }, [])

  const secrets =
    mechanism === 'OAUTHBEARER' ? (
      <Field label="Token" rows={4} required value={token} onChange={setToken} />
    ) : (
      <>
        <Field
          label="User name"
          autocomplete="username"
          required
          value={username}
          onChange={setUsername}
        />
        <Field
          label="Password"
          type="password"
          autocomplete="current-password"
          required
          value={password}
          onChange={setPassword}
        />
      </>
    )
  return (
    <main class="alone">
      <Brand />
      <form class="card" onSubmit={onSubmit} aria-busy={isBusy}>
        <div>
          <h1>Sign in</h1>
          <p class="muted">
            As a Kafka client does on the listener <code>{listenerName}</code>.
          </p>
        </div>
        {loginRefusal === null ? (
          <>
            {mechanisms.length > 1 && (
              <Select
                label="Mechanism"
                options={mechanisms.map((name) => [name, name])}
                value={mechanism}
                onChange={setMechanism}
              />
            )}
            {secrets}
            <Refusal problem={problem} />
            <button class="primary">Sign in</button>
          </>
        ) : (
          <Notice tone="bad">{loginRefusal}</Notice>
        )}
      </form>
    </main>
  )
}
