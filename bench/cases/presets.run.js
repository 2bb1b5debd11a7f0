import { afterAll, afterEach, beforeAll } from 'vitest'
import { conversations, corpus, dataset, loadTokenizer, preferencePairs, questions, retrievalQa } from 'vitest-llm-data'
import * as presets from 'vitest-llm-data/presets'
import { CODES } from '../../dist/src/core/codes.js'
import { mainThreadShare } from './main-thread.js'
import { peakMemory } from './peak-memory.js'

const { PRESET, FILE, TOKENIZER, WORKERS } = process.env
const tokenizer = /Dataset|Triplets/.test(PRESET) ? undefined : await loadTokenizer(TOKENIZER)
const OPTIONS = {
  describeChatData: { data: conversations(FILE), tokenizer },
  describePreferenceData: { data: preferencePairs(FILE), tokenizer },
  describePromptSet: { data: dataset(FILE), tokenizer },
  describeRetrievalQa: {
    data: questions(FILE, { neighborSource: 'retrieved' }),
    tokenizer,
    format: retrievalQa({ maxLength: 2048 }),
  },
  describePretraining: { corpus: corpus(FILE), tokenizer },
  describeTokenizerRelease: { on: corpus(FILE), tokenizer },
  describeDataset: { data: dataset(FILE) },
  describeTriplets: { data: dataset(FILE) },
}

const counts = new Set()
let [start, shareSince] = []
beforeAll(() => void ([start, shareSince] = [performance.now(), mainThreadShare()]))
afterEach(({ task }) => task.meta.llmData?.forEach(({ checked }) => counts.add(checked)))
afterAll(() => {
  const result = {
    counts: [...counts],
    checking: (performance.now() - start) / 1000,
    main: shareSince(),
    peak: peakMemory(),
  }
  process.stdout.write(`\nRESULT ${JSON.stringify(result)}\n`)
})

// Real web pages have real faults, which are found and do not end the measurement.
const { [PRESET]: describePreset } = { ...presets }
describePreset({ ...OPTIONS[PRESET], warn: Object.keys(CODES), workers: WORKERS && Number(WORKERS), print: false })
