import { render, type VNode } from 'preact'

import { Loaded } from './components/loaded.js'
import { sessionChanges } from './data/call.js'
import { MayWrite } from './data/session.js'
import { useQuery } from './data/use-query.js'
import { LoginPage } from './pages/login.js'
import { Shell } from './shell.js'

const SESSION_REFRESH_MS = 15_000

function App(): VNode {
  const query = useQuery('session', {}, SESSION_REFRESH_MS, sessionChanges)
  const session = query.data
  if (session === undefined) {
    return (
      <main class="alone">
        <Loaded query={query}>{() => null}</Loaded>
      </main>
    )
  }
  if (session.user === null) return <LoginPage session={session} />
  return (
    <MayWrite.Provider value={!session.isReadOnly}>
      <Shell key={session.user} session={session} />
    </MayWrite.Provider>
  )
}

render(<App />, document.body.appendChild(document.createElement('div')))
