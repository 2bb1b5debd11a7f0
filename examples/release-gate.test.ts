import { expect, test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'

test('the new tokenizer beats the last release', async () => {
  await expect(await loadTokenizer('examples/data/tokenizer', { name: 'v2' })).toRankFirst({
    against: { v1: 'examples/data/previous' },
    on: { english: corpus('examples/data/en.jsonl'), korean: corpus('examples/data/ko.jsonl') },
  })
})
