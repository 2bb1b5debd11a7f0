import { availableParallelism } from 'node:os'
import { llmData } from 'vitest-llm-data/plugin'
import { defineConfig } from 'vitest/config'
import { LongestFirst } from './test/support/longest-first.ts'
import { BUILT } from './test/support/paths.ts'

export default defineConfig({
  plugins: [llmData({ progress: false })],
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts', 'test/support/temporary.ts'],
    setupFiles: 'test/support/before-each-file.ts',
    isolate: false,
    // Fewer collections of garbage.
    execArgv: ['--max-semi-space-size=64'],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // One more than there are cores, because many tests wait: for a timeout, a download or a slow loader.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: LongestFirst },
    silent: 'passed-only',
    env: {
      // transformers.js loads ONNX Runtime, which would otherwise report to its maker.
      ORT_DISABLE_TELEMETRY: '1',
      // A test of the cache names a folder of its own.
      VITEST_LLM_DATA_CACHE: 'off',
      // The workers fill the cores, so further threads would only spin.
      TOKENIZERS_PARALLELISM: 'false',
      OMP_NUM_THREADS: '1',
    },
    server: { deps: { external: [BUILT] } },
  },
})
