import type { ApiHandler } from '../handler.js'

export const ADMIN_HANDLERS: readonly ApiHandler<unknown, unknown>[] = []
