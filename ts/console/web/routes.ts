// The page is named by the URL's fragment, so the console works under any path of a proxy.

import { useEffect, useState } from 'preact/hooks'

/** From `#/section/name/tab?parameters`. */
export interface Route {
  readonly section: string
  readonly name: string | undefined
  readonly tab: string | undefined
  readonly parameters: URLSearchParams
}

export const OVERVIEW_LINK = '#/'
export const TOPICS_LINK = '#/topics'
export const GROUPS_LINK = '#/groups'

export const brokerLink = (id: number): string => `#/brokers/${id}`
export const topicLink = (name: string): string => `${TOPICS_LINK}/${encodeURIComponent(name)}`
export const groupLink = (name: string): string => `${GROUPS_LINK}/${encodeURIComponent(name)}`

export function recordsLink(topic: string, parameters: Readonly<Record<string, string>>): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== '')
  const query = new URLSearchParams(given).toString()
  return `${topicLink(topic)}/records${query && `?${query}`}`
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const follow = (): void => setHash(location.hash)
    follow()
    addEventListener('hashchange', follow)
    return () => removeEventListener('hashchange', follow)
  }, [])
  const [path = '', query] = hash.split('?')
  const [, section = '', name, tab] = path.split('/')
  return { section, name: name && decoded(name), tab, parameters: new URLSearchParams(query) }
}

/** What cannot be decoded was typed by hand, and is meant as it stands. */
function decoded(component: string): string {
  try {
    return decodeURIComponent(component)
  } catch {
    return component
  }
}
