import type { VNode } from 'preact'

import { visibleLine } from '../text/visible.js'

/** Text that a client chose. It cannot hide, nor change the direction of what stands beside it. */
export function Name({ of }: { of: string }): VNode {
  return of === '' ? <i class="muted">empty</i> : <bdi>{visibleLine(of)}</bdi>
}

export function Link({ to, name }: { to: string; name: string }): VNode {
  return (
    <a href={to}>
      <Name of={name} />
    </a>
  )
}
