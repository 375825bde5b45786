import type { ApiHandler } from '../handler.js'

export const GROUP_HANDLERS: readonly ApiHandler<unknown, unknown>[] = []
