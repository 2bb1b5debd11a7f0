// The run that docs/report.png shows.
import { expect, test } from 'vitest'
import { chatTemplate, conversations, loadTokenizer, tokenize } from 'vitest-llm-data'

const template = 'examples/data/chat/template.jinja'
const data = conversations('examples/data/chat/conversations.jsonl').take(2)
const tokenizer = await loadTokenizer('examples/data/tokenizer', { addTokens: ['<|turn|>', '<|end|>'], eos: '<|end|>' })
const examples = tokenize(data, { tokenizer, format: chatTemplate({ template }) })

/** As a trainer does whose pad token is its EOS. */
function maskEos({ ids, lossMask }) {
  return { input_ids: ids, labels: ids.map((id, i) => (lossMask[i] && id !== tokenizer.special.eos ? id : -100)) }
}

test('conversations are well formed', () => expect(data).toBeWellFormedConversations())
test('nothing is cut', () => expect(examples).toSurviveTruncation())
test('loss falls on the answers and their stop token', () =>
  expect(examples.map(maskEos)).toHaveSoundLossMask({ tokenizer, template }))
