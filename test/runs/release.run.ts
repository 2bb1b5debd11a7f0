// Run by matchers/release.test.ts.
import { corpus } from 'vitest-llm-data'
import { describeTokenizerRelease } from 'vitest-llm-data/presets'
import { SAMPLE } from '../support/index.ts'

describeTokenizerRelease({
  tokenizer: `${SAMPLE}/${process.env.TOKENIZER}`,
  previous: `${SAMPLE}/tokenizer`,
  against: { v1: `${SAMPLE}/previous` },
  on: { english: corpus(`${SAMPLE}/en.jsonl`), korean: { text: corpus(`${SAMPLE}/ko.jsonl`), role: 'audit' } },
  checks: { vocabulary: { embeddingSize: Number(process.env.ROWS) }, ranking: { confidence: 0.95 } },
})
