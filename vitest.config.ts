import { llmData } from 'vitest-llm-data/plugin'
import { defineConfig } from 'vitest/config'
import { BUILT } from './test/support/paths.ts'

export default defineConfig({
  plugins: [llmData({ progress: false })],
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    setupFiles: 'test/support/before-each-file.ts',
    isolate: false,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: '100%',
    silent: 'passed-only',
    // transformers.js loads ONNX Runtime, which would otherwise report to its maker.
    env: { ORT_DISABLE_TELEMETRY: '1' },
    server: { deps: { external: [BUILT] } },
  },
})
