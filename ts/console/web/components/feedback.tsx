// What a page says beside its data, or in its place.

import type { ComponentChildren, VNode } from 'preact'

import { Icon, type IconName } from './icon.js'

export type Tone = 'neutral' | 'info' | 'good' | 'warn' | 'bad'

const ICON_OF_TONE: Readonly<Record<Tone, IconName>> = {
  neutral: 'info',
  info: 'info',
  good: 'check',
  warn: 'warning',
  bad: 'warning',
}

export function Badge(props: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${props.tone ?? 'neutral'}`}>{props.children}</span>
}

export function Notice(props: { tone: Tone; title?: string; children?: ComponentChildren }): VNode {
  const { tone, title, children } = props
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={ICON_OF_TONE[tone]} />
      <div>
        {title !== undefined && <strong>{title}</strong>}
        {children}
      </div>
    </div>
  )
}

interface PlaceholderProps {
  icon: IconName
  title: string
  children?: ComponentChildren
}

export function Placeholder({ icon, title, children }: PlaceholderProps): VNode {
  return (
    <div class="placeholder">
      <Icon name={icon} />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  )
}

export function Loading({ children = 'Loading…' }: { children?: string }): VNode {
  return (
    <div class="placeholder" role="status">
      <span class="spinner" />
      {children}
    </div>
  )
}
