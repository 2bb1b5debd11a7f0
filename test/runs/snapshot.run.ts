// Run by matchers/snapshot.test.ts.
import { expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { SAMPLE } from '../support/index.ts'

test('ids', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/${process.env.TOKENIZER}`)
  await expect(tokenizer).toMatchTokenSnapshot(['<|pad|>', 'a\u00a0ferry'], `../../${process.env.SNAPSHOT}`)
})
