import { llmData } from 'vitest-llm-data/plugin'

export default {
  plugins: [llmData({ progress: false })],
  test: { include: ['bench/cases/*.run.js'], server: { deps: { external: ['/dist/'] } } },
}
