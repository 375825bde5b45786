// Modal dialogs. The browser keeps the focus inside one, and closes it on Escape.

import type { ComponentChildren, VNode } from 'preact'
import { useId, useLayoutEffect, useRef } from 'preact/hooks'

import { refreshQueries } from '../data/use-query.js'
import { useSubmit } from '../data/use-submit.js'
import { Icon } from './icon.js'
import { Refusal } from './loaded.js'
import { announce } from './toast.js'

interface DialogProps {
  title: string
  isWide?: boolean
  onClose: () => void
  children: ComponentChildren
}

export function Dialog({ title, isWide, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null)
  const titleId = useId()
  useLayoutEffect(() => {
    const element = dialog.current
    element?.showModal()
    // Closing it, unlike removing it, gives the focus back.
    return () => element?.close()
  }, [])
  return (
    <dialog
      ref={dialog}
      class={isWide ? 'wide' : undefined}
      aria-labelledby={titleId}
      onCancel={onClose}
    >
      <header>
        <h2 id={titleId}>{title}</h2>
        <button type="button" class="plain" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </button>
      </header>
      {children}
    </dialog>
  )
}

interface FormDialogProps extends DialogProps {
  verb: string
  isDangerous?: boolean
  isBlocked?: boolean
  /** Gives what to tell the user as the dialog closes, or null if it is to stay open. */
  action: () => Promise<string | null>
}

export function FormDialog(props: FormDialogProps): VNode {
  const { verb, isDangerous, isBlocked, action, children, ...dialog } = props
  const { isBusy, problem, onSubmit } = useSubmit(async () => {
    const outcome = await action()
    if (outcome === null) return
    dialog.onClose()
    announce(outcome)
    refreshQueries()
  })
  return (
    <Dialog {...dialog}>
      <form onSubmit={onSubmit} aria-busy={isBusy}>
        <div class="dialog-body">{children}</div>
        <footer>
          <Refusal problem={problem} />
          <button type="button" onClick={dialog.onClose}>
            Cancel
          </button>
          <button class={isDangerous ? 'primary danger' : 'primary'} disabled={isBlocked}>
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  )
}
