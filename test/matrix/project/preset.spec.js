import { expect, test } from 'vitest'
import { chatTemplate, conversations, loadTokenizer } from 'vitest-llm-data'
import { describeChatData, preview } from 'vitest-llm-data/presets'

const data = conversations('examples/data/chat/conversations.jsonl')

describeChatData({
  data,
  tokenizer: await loadTokenizer('examples/data/tokenizer', { addTokens: ['<|turn|>', '<|end|>'], eos: '<|end|>' }),
  format: chatTemplate({ template: 'examples/data/chat/template.jinja', maxLength: 128 }),
})

test('a preview', () => preview(data))

test('the plugin raises the timeout', ({ task }) => expect(task.timeout).toBe(600_000))
