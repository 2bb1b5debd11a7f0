// Run by matchers/chat-preset.test.ts.
import { chatTemplate, conversations } from 'vitest-llm-data'
import { describeChatData } from 'vitest-llm-data/presets'
import { SAMPLE } from '../support/index.ts'

const faulty = Boolean(process.env.FAULTY)
const rows = conversations(`${SAMPLE}/chat/conversations.jsonl`)

describeChatData({
  data: faulty ? rows.map(({ messages }) => ({ messages: [messages[0], ...messages] })) : rows,
  tokenizer: {
    source: `${SAMPLE}/tokenizer`,
    addTokens: ['<|turn|>', '<|end|>'],
    eos: faulty ? '<|endoftext|>' : '<|end|>',
  },
  format: chatTemplate({ template: `${SAMPLE}/chat/template.jinja`, maxLength: faulty ? 8 : 128 }),
})
