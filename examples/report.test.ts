// With llmData({ report: 'report' }), these fill report/index.html. The scores in the sample file are made up.
import { expect, test } from 'vitest'
import { chatTemplate, collate, conversations, loadTokenizer, predictions, tokenize } from 'vitest-llm-data'
import { preview } from 'vitest-llm-data/presets'

const tokenizer = await loadTokenizer('examples/data/tokenizer', { addTokens: ['<|turn|>', '<|end|>'], eos: '<|end|>' })
const chats = conversations('examples/data/chat/conversations.jsonl')
const format = chatTemplate({ template: 'examples/data/chat/template.jinja', maxLength: 128 })

test('the conversations', () => preview(chats))

test('what the trainer sees', () => preview(collate(tokenize(chats, { tokenizer, format }))))

test('the answers are good enough', async () => {
  await expect(predictions('examples/data/predictions/answers.jsonl')).toScoreAbove(0.6, { groupBy: 'topic' })
})
