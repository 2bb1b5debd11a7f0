import { test } from 'vitest'
import { corpus, loadTokenizer } from 'vitest-llm-data'

const tokenizer = await loadTokenizer('examples/data/tokenizer')
const uncased = await loadTokenizer('examples/data/uncased')
const english = corpus('examples/data/en.jsonl')
const korean = corpus('examples/data/ko.jsonl')

test.concurrent('concurrent and sound', ({ expect }) => expect(tokenizer).toRoundTrip(english))
test.concurrent('concurrent and faulty', ({ expect }) => expect(uncased).toHaveNoUnknownTokens(korean))
test.concurrent('concurrent and negated', ({ expect }) => expect(tokenizer).not.toHaveFertilityBelow(1, english))
test.concurrent('concurrent and warned', ({ expect }) =>
  expect(uncased).toHaveFertilityBelow(2, korean, { warn: ['flattered-by-unknown-tokens'] }))
