import type { VNode } from 'preact'

import { Placeholder } from '../components/feedback.js'
import { OVERVIEW_LINK } from '../routes.js'

export function NoSuchPage(): VNode {
  return (
    <Placeholder icon="search" title="There is no such page">
      <a href={OVERVIEW_LINK}>Go to the overview</a>
    </Placeholder>
  )
}
