import { afterAll, afterEach, beforeAll } from 'vitest'
import { conversations, corpus, dataset, loadTokenizer, preferencePairs, questions, retrievalQa } from 'vitest-llm-data'
import * as presets from 'vitest-llm-data/presets'
import { mainThreadShare } from './main-thread.js'
import { peakMemory } from './peak-memory.js'

const { PRESET, FILE, TOKENIZER, WORKERS } = process.env
const tokenizer = /Dataset|Triplets/.test(PRESET) ? undefined : await loadTokenizer(TOKENIZER)
const OPTIONS = {
  describeChatData: { data: conversations(FILE), tokenizer },
  describePreferenceData: { data: preferencePairs(FILE), tokenizer },
  describePromptSet: { data: dataset(FILE), tokenizer },
  describeRetrievalQa: { data: questions(FILE), tokenizer, format: retrievalQa({ maxLength: 2048 }) },
  // Web pages have bytes that this tokenizer lacks, and some have damaged text.
  describePretraining: { corpus: corpus(FILE), tokenizer, warn: ['round-trip', 'personal-data'] },
  describeTokenizerRelease: { on: corpus(FILE), tokenizer, warn: ['round-trip'], checks: { vocabulary: false } },
  describeDataset: { data: dataset(FILE), warn: ['personal-data', 'mojibake', 'replacement-character'] },
  describeTriplets: { data: dataset(FILE), warn: ['personal-data', 'mojibake', 'replacement-character'] },
}

let [start, rows, shareSince] = [0, 0]
beforeAll(() => void ([start, shareSince] = [performance.now(), mainThreadShare()]))
afterEach(({ task }) => void (rows = Math.max(rows, ...(task.meta.llmData ?? []).map(({ checked }) => checked))))
afterAll(() => {
  const result = { rows, checking: (performance.now() - start) / 1000, main: shareSince(), peak: peakMemory() }
  process.stdout.write(`\nRESULT ${JSON.stringify(result)}\n`)
})

presets[PRESET]({ ...OPTIONS[PRESET], workers: WORKERS && Number(WORKERS), print: false })
