import type { VNode } from 'preact'
import { useEffect } from 'preact/hooks'

import { Store, useStore } from '../data/store.js'
import { visibleLine } from '../text/visible.js'
import { Icon } from './icon.js'

const SHOWN_MS = 6000

const latest = new Store<{ readonly text: string } | null>(null)

/** Says that something has been done. It outlasts a move to another page. */
export function announce(text: string): void {
  latest.set({ text })
}

export function Toast(): VNode {
  const message = useStore(latest)
  useEffect(() => {
    const timer = setTimeout(() => latest.set(null), SHOWN_MS)
    return () => clearTimeout(timer)
  }, [message])
  return (
    <div class="toast" role="status">
      {message && (
        <div class="notice good">
          <Icon name="check" /> {visibleLine(message.text)}
        </div>
      )}
    </div>
  )
}
