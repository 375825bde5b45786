// The parts that pages are laid out with.

import type { ComponentChildren, VNode } from 'preact'
import { useEffect } from 'preact/hooks'

import { OVERVIEW_LINK } from '../routes.js'
import { visibleLine } from '../text/visible.js'
import { Name } from './name.js'

interface PageHeaderProps {
  title: string
  parent?: { label: string; link: string }
  badges?: ComponentChildren
  /** What stands on the right. */
  children?: ComponentChildren
}

export function PageHeader({ title, parent, badges, children }: PageHeaderProps): VNode {
  useEffect(() => {
    document.title = `${visibleLine(title)} · Klamm`
  }, [title])
  return (
    <header class="page-header">
      <div>
        {parent && (
          <div class="parent muted">
            <a href={parent.link}>{parent.label}</a> /
          </div>
        )}
        <div class="row">
          <h1>
            <Name of={title} />
          </h1>
          {badges}
        </div>
      </div>
      <div class="row">{children}</div>
    </header>
  )
}

interface CardProps {
  title: string
  aside?: ComponentChildren
  children: ComponentChildren
}

export function Card({ title, aside, children }: CardProps): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  )
}

export function Stats({ children }: { children: ComponentChildren }): VNode {
  return <dl class="card stats">{children}</dl>
}

interface StatProps {
  label: string
  alarm?: 'warn' | 'bad' | false
  /** In smaller type than a figure. */
  isWord?: boolean
  children: ComponentChildren
}

export function Stat({ label, alarm, isWord, children }: StatProps): VNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd class={isWord ? 'word' : alarm || undefined}>{children}</dd>
    </div>
  )
}

export function Brand(): VNode {
  return (
    <a class="brand" href={OVERVIEW_LINK}>
      <img src="favicon.svg" alt="" width={28} height={28} /> Klamm
    </a>
  )
}

/** Each tab's link is `base/tab`, and its label is its name. */
export function Tabs(props: { base: string; tabs: readonly string[]; current: string }): VNode {
  return (
    <nav class="tabs" aria-label="Tabs">
      {props.tabs.map((tab) => (
        <a
          key={tab}
          href={`${props.base}/${tab}`}
          aria-current={tab === props.current ? 'page' : undefined}
        >
          {tab.charAt(0).toUpperCase() + tab.slice(1)}
        </a>
      ))}
    </nav>
  )
}
