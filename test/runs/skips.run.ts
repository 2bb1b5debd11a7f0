// Run by matchers/skips.test.ts: presets on data to which some of their checks do not apply.
import { corpus, promptCompletion } from 'vitest-llm-data'
import { describePreferenceData, describePretraining } from 'vitest-llm-data/presets'
import { SAMPLE } from '../support/index.ts'

const tokenizer = `${SAMPLE}/tokenizer`
const loader = Array.from({ length: 1200 }, (_, i) => ({
  input_ids: [[10 + (i % 300), 10 + Math.floor(i / 300), 20, 0]],
}))

describePretraining({ tokenizer, corpus: corpus(`${SAMPLE}/en.jsonl`), loader, checks: { eos: false, packing: false } })
describePreferenceData({
  data: [{ prompt: 'The ferry', chosen: ' is in', rejected: ' is out' }],
  tokenizer,
  format: promptCompletion(),
})
