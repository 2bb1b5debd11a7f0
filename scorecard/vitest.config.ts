import { existsSync } from 'node:fs'
import { llmData } from 'vitest-llm-data/plugin'
import { defineConfig } from 'vitest/config'
import { BUILT } from '../test/support/paths.ts'
import { ScorecardReporter } from './reporter.ts'

if (!existsSync('../shared/data'))
  throw new Error('The scorecard plants its faults in ../shared/data, which is missing.')

export default defineConfig({
  plugins: [llmData({ progress: false, github: false, cache: false })],
  test: {
    include: ['scorecard/*.score.ts'],
    reporters: [new ScorecardReporter()],
    isolate: false,
    globalSetup: 'test/support/temporary.ts',
    setupFiles: ['test/support/before-each-file.ts', ...(process.env.EXECUTORS ? ['scorecard/executors.ts'] : [])],
    hookTimeout: 600_000,
    silent: true,
    // Snapshots are written where there is none, also in CI, and never replaced.
    update: 'new',
    server: { deps: { external: [BUILT] } },
  },
})
