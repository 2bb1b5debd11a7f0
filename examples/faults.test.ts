// Each of these is a real fault, so each check is negated. Remove a `.not` to see the test fail.
import { expect, test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'

test('an uncased English vocabulary loses Korean', async () => {
  const uncased = await loadTokenizer('examples/data/uncased')
  await expect(uncased).not.toHaveNoUnknownTokens(corpus('examples/data/ko.jsonl'), { print: true })
})

test('labels that are shifted for a model that shifts them again', async () => {
  const tokens = [464, 279, 312, 508, 290, 341, 1]
  const batch = { input_ids: [tokens.slice(0, -1)], labels: [tokens.slice(1)] }
  await expect(batch).not.toHaveShiftConsistency({ print: true })
})
