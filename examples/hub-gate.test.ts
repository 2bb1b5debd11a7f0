// A Korean tokenizer's gate, on a development set and a frozen audit set, both on the Hub. Name each at a commit:
//   DEVELOPMENT=owner/name@commit AUDIT=HAERAE-HUB/KMMLU@commit TOKENIZER=folder npm start -- hub-gate
import { test } from 'vitest'
import { corpus } from 'vitest-llm-data'
import { describeTokenizerRelease } from 'vitest-llm-data/presets'

const { DEVELOPMENT, AUDIT, TOKENIZER = 'examples/data/tokenizer', RIVAL = 'examples/data/previous' } = process.env

if (DEVELOPMENT && AUDIT) {
  const development = corpus(`hf://datasets/${DEVELOPMENT}/**/*.jsonl.gz`, {
    counts: { characters: 'char_count', bytes: 'byte_count', words: 'word_count' },
    expect: { files: 8 },
  })
  const audit = corpus<Record<string, string>>(`hf://datasets/${AUDIT}/data/*-test.csv`, {
    text: (row) => [row.question, ...['A', 'B', 'C', 'D'].map((letter) => `${letter}. ${row[letter]}`)].join('\n'),
    expect: { files: 45, rows: 35_030 },
  })

  describeTokenizerRelease({
    tokenizer: TOKENIZER,
    against: { rival: RIVAL },
    on: { development: { text: development, role: 'development' }, kmmlu: { text: audit, role: 'audit' } },
    checks: { ranking: { confidence: 0.95 } },
  })
} else {
  test.skip('the gate on the Hub needs DEVELOPMENT and AUDIT')
}
