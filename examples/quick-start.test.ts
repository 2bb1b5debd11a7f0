import { corpus, loadTokenizer, pack } from 'vitest-llm-data'
import 'vitest-llm-data/setup'
import { expect, test } from 'vitest'

const tokenizer = await loadTokenizer('examples/data/tokenizer')
const text = corpus('examples/data/*.jsonl')

test('no text is lost', () => expect(tokenizer).toRoundTrip(text))
test('words take few tokens', () => expect(tokenizer).toHaveFertilityBelow(2, text))
test('labels are shifted once', () => expect(pack(text, { tokenizer, sequenceLength: 64 })).toHaveShiftConsistency())
