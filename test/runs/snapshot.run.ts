// Run by matchers/snapshot.test.ts. STEPS holds each test's name, with its file and its tokenizer.
import { expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { SAMPLE } from '../support/index.ts'

for (const [name, [file, folder = 'tokenizer']] of Object.entries<string[]>(JSON.parse(process.env.STEPS!))) {
  test(name, async () => {
    const tokenizer = await loadTokenizer(`${SAMPLE}/${folder}`)
    await expect(tokenizer).toMatchTokenSnapshot(['<|pad|>', 'a\u00a0ferry'], `../../${file}`)
  })
}
