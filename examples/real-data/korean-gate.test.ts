// Needs the real tokenizers and text in ../shared/data. With CANDIDATE=gpt2 the gate fails, and says why.
import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'

const data = '../shared/data'
const candidate = process.env.CANDIDATE ?? 'polyglot-ko'
const rivals = ['polyglot-ko', 'gpt2', 'gpt-neox', 'mistral-v0.1', 'smollm2'].filter((name) => name !== candidate)

const development = corpus(`${data}/text/ko-counted/*.jsonl.gz`, {
  counts: { characters: 'char_count', bytes: 'byte_count', words: 'word_count' },
})
const audit = corpus<Record<string, string>>(`${data}/mcq/kmmlu/*-test.csv`, {
  text: (row) => [row.question, ...['A', 'B', 'C', 'D'].map((letter) => `${letter}. ${row[letter]}`)].join('\n'),
  expect: { files: 1, rows: 200 },
})

test.skipIf(!existsSync(data))(`${candidate} is the best of five tokenizers for Korean`, async () => {
  await expect(await loadTokenizer(`${data}/tokenizers/${candidate}`)).toRankFirst({
    against: Object.fromEntries(rivals.map((name) => [name, `${data}/tokenizers/${name}`])),
    on: { 'ko-counted': { text: development, role: 'development' }, kmmlu: { text: audit, role: 'audit' } },
  })
})
