import { defineConfig } from 'vitest/config'

// Longer than the kit's waits, so that one that fails can say what it saw.
export default defineConfig({ test: { testTimeout: 30_000, hookTimeout: 30_000 } })
