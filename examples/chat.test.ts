import { chatTemplate, conversations, loadTokenizer } from 'vitest-llm-data'
import { describeChatData } from 'vitest-llm-data/presets'

describeChatData({
  data: conversations('examples/data/chat/conversations.jsonl'),
  tokenizer: await loadTokenizer('examples/data/tokenizer', { addTokens: ['<|turn|>', '<|end|>'], eos: '<|end|>' }),
  format: chatTemplate({ template: 'examples/data/chat/template.jinja', maxLength: 128 }),
})
