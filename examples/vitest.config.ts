import { llmData } from 'vitest-llm-data/plugin'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  plugins: [llmData({ report: 'data-report' })],
  test: {
    include: ['examples/**/*.test.ts'],
    // Some of these time a loader, which a test running beside it would slow down.
    fileParallelism: false,
    reporters: ['verbose'],
  },
})
