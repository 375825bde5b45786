import type { VNode } from 'preact'

const ring = (x: number, y: number, radius: number): string => {
  return `M${x - radius} ${y}a${radius} ${radius} 0 1 0 ${radius * 2} 0a${radius} ${radius} 0 1 0 ${-radius * 2} 0`
}

/** Strokes on a grid of 24 by 24. */
const PATHS = {
  overview: 'M3 12h4l3-8 4 16 3-8h4',
  topics: 'M4 4h16v6H4zM4 14h16v6H4zM9 4v6M15 14v6',
  groups: `${ring(9, 8, 3.5)}M2.5 20c.5-7 12.5-7 13 0M16 4.5c4 1 4 6 0 7M18.5 15c2 1 2.8 3 3 5`,
  user: `${ring(12, 8, 4)}M4.5 21c.5-8 14.5-8 15 0`,
  search: `${ring(10.5, 10.5, 6.5)}M15.5 15.5 21 21`,
  plus: 'M12 5v14M5 12h14',
  close: 'M6 6l12 12M18 6 6 18',
  trash: 'M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13',
  left: 'm14 6-6 6 6 6',
  right: 'm10 6 6 6-6 6',
  play: 'M7 5v14l12-7z',
  pause: 'M8 5v14M16 5v14',
  refresh: 'M20 13a8 8 0 1 1-2.5-7L20 8.5M20 3.5v5h-5',
  rewind: 'M4 13a8 8 0 1 0 2.5-7L4 8.5M4 3.5v5h5',
  download: 'M12 4v11m-5-5 5 5 5-5M5 20h14',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  check: 'm5 13 4.5 4.5L19 7',
  warning: 'M12 4 2.5 20h19zM12 10v4.5M12 17.3v.1',
  info: `${ring(12, 12, 9)}M12 11v5.5M12 7.7v.1`,
}

export type IconName = keyof typeof PATHS

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}
