import { llmData } from 'vitest-llm-data/plugin'

export default {
  plugins: [llmData({ progress: false, report: process.env.REPORT })],
  test: { include: ['bench/cases/*.run.js'], server: { deps: { external: [/\/dist\//] } } },
}
