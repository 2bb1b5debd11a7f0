// A user's project, in plain JavaScript. support.matrix.ts copies it, and installs the packed package into the copy.
import { llmData } from 'vitest-llm-data/plugin'
import { defineConfig } from 'vitest/config'

/** @param {string} pool */
const inPool = (pool) => ({ pool, env: { EXPECTED_POOL: pool } })
const { POOL, REPORT } = process.env

export default defineConfig({
  plugins: [llmData({ report: REPORT })],
  test: {
    include: ['*.spec.js'],
    ...(POOL
      ? inPool(POOL)
      : { projects: ['forks', 'threads'].map((name) => ({ extends: true, test: { name, ...inPool(name) } })) }),
  },
})
