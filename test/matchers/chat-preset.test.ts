import { expect, test } from 'vitest'
import { chatTemplate, conversations } from 'vitest-llm-data'
import { chatSuite } from '../../dist/src/suites/chat.js'
import { SAMPLE } from '../support/index.ts'
import { checksOf } from '../support/run-suite.ts'

const rows = conversations(`${SAMPLE}/chat/conversations.jsonl`)

const codes = ({ data = rows, eos = '<|end|>', maxLength = 128 }) =>
  checksOf(
    chatSuite({
      data,
      tokenizer: { source: `${SAMPLE}/tokenizer`, addTokens: ['<|turn|>', '<|end|>'], eos },
      format: chatTemplate({ template: `${SAMPLE}/chat/template.jinja`, maxLength }),
    }),
  )

test('sound chat data passes each check, and each fault fails its own', async () => {
  expect(await codes({})).toEqual([
    'conversations passed',
    'text passed',
    'content passed',
    'template passed',
    'lossMask passed',
    'truncation passed',
  ])
  const data = rows.map(({ messages }) => ({ messages: [messages[0]!, ...messages] }))
  expect(await codes({ data, eos: '<|endoftext|>', maxLength: 8 })).toEqual([
    'conversations failed role-order',
    'text passed',
    'content passed',
    'template failed wrong-stop-token',
    'lossMask failed no-trained-tokens',
    'truncation failed no-trained-tokens',
  ])
})
