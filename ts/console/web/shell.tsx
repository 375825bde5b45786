// The frame around every page, and the choice of the page.

import type { VNode } from 'preact'
import { useEffect, useRef } from 'preact/hooks'

import type { Session } from '../contract.js'
import { Badge, Notice } from './components/feedback.js'
import { Icon } from './components/icon.js'
import { Name } from './components/name.js'
import { Brand } from './components/page.js'
import { Toast } from './components/toast.js'
import { call, isReachable, noteSessionChange } from './data/call.js'
import { useStore } from './data/store.js'
import { useSubmit } from './data/use-submit.js'
import { BrokerPage } from './pages/broker.js'
import { GroupPage } from './pages/groups/group.js'
import { GroupsPage } from './pages/groups/groups.js'
import { NoSuchPage } from './pages/no-such-page.js'
import { OverviewPage } from './pages/overview/overview.js'
import { TopicPage } from './pages/topics/topic.js'
import { TopicsPage } from './pages/topics/topics.js'
import { GROUPS_LINK, OVERVIEW_LINK, type Route, TOPICS_LINK, useRoute } from './routes.js'

const SECTIONS = [
  { icon: 'overview', label: 'Overview', link: OVERVIEW_LINK, holds: ['', 'brokers'] },
  { icon: 'topics', label: 'Topics', link: TOPICS_LINK, holds: ['topics'] },
  { icon: 'groups', label: 'Groups', link: GROUPS_LINK, holds: ['groups'] },
] as const

export function Shell({ session }: { session: Session }): VNode {
  const route = useRoute()
  const place = JSON.stringify([route.section, route.name])
  const main = useRef<HTMLElement>(null)
  useEffect(() => {
    // As after a link to another document: a screen reader starts at the top of the new page.
    main.current?.focus({ preventScroll: true })
    scrollTo(0, 0)
  }, [place])
  return (
    <div class="shell">
      <aside class="sidebar">
        <div>
          <Brand />
          <nav aria-label="Sections">
            {SECTIONS.map(({ icon, label, link, holds }) => (
              <a
                key={link}
                href={link}
                aria-current={holds.some((held) => held === route.section) ? 'page' : undefined}
              >
                <Icon name={icon} /> {label}
              </a>
            ))}
          </nav>
          <Account session={session} />
        </div>
      </aside>
      <main ref={main} tabIndex={-1}>
        {!useStore(isReachable) && (
          <Notice tone="bad" title="The broker does not answer">
            What you see may be out of date. This page keeps trying.
          </Notice>
        )}
        <Page key={place} route={route} />
      </main>
      <Toast />
    </div>
  )
}

function Page({ route }: { route: Route }): VNode {
  const { section, name, tab, parameters } = route
  if (section === '') return <OverviewPage />
  if (section === 'brokers' && name !== undefined && /^\d{1,10}$/.test(name)) {
    return <BrokerPage id={Number(name)} tab={tab} />
  }
  if (section === 'topics') {
    return name ? <TopicPage name={name} tab={tab} parameters={parameters} /> : <TopicsPage />
  }
  // A group's id may be empty.
  if (section === 'groups') return name === undefined ? <GroupsPage /> : <GroupPage id={name} />
  return <NoSuchPage />
}

function Account({ session }: { session: Session }): VNode {
  const { user, isReadOnly, mechanisms, version, nodeId } = session
  const { onSubmit, problem } = useSubmit(async () => {
    await call('logout', {})
    noteSessionChange()
  })
  return (
    <form class="account" onSubmit={onSubmit}>
      {isReadOnly && <Badge tone="warn">Read-only</Badge>}
      <span class="user">
        <Icon name="user" /> <Name of={user ?? ''} />
      </span>
      {mechanisms.length > 0 && <button class="small">Sign out</button>}
      {problem && <span role="alert">You are still signed in. {problem.message}</span>}
      <span class="wide-only">
        Klamm {version} · broker {nodeId}
      </span>
    </form>
  )
}
