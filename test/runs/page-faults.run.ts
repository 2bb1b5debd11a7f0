// Run by report/page-faults.test.ts, on the files in FOLDER.
import { expect, test } from 'vitest'
import { chatTemplate, conversations, dataset, loadTokenizer, tokenize } from 'vitest-llm-data'
import { preview } from 'vitest-llm-data/presets'

const at = (name) => `${process.env.FOLDER}/${name}`
const tokenizer = await loadTokenizer('examples/data/tokenizer', { addTokens: ['<|turn|>', '<|end|>'], eos: '<|end|>' })
const format = (maxLength) => chatTemplate({ template: 'examples/data/chat/template.jinja', maxLength })
const examples = (data, maxLength = 8192) => tokenize(conversations(data), { tokenizer, format: format(maxLength) })
const chat = (...texts) => ({ messages: texts.map((content, i) => ({ role: i % 2 ? 'assistant' : 'user', content })) })
const short = Array.from({ length: 200 }, (_, i) => chat('Well?', ' the'.repeat(1 + (i % 50))))

test('forty', () => expect(conversations(at('chats.jsonl'))).toBeWellFormedConversations())
test('thousands', () => expect(dataset(at('texts.jsonl'))).toHaveCleanText())
test('many codes', async () => {
  const texts = ['', 'a\0b', 'caf\ufffd', 'cafÃ© crÃ¨me', 'half \ud83d']
  await expect.soft(texts.map((text) => ({ text }))).toHaveCleanText()
  await expect([chat('Well?', ''), chat('Well?')]).toBeWellFormedConversations()
})
test('prompts are trained', async () => {
  const rows: number[][] = []
  for await (const { ids } of examples(Array(12).fill(chat('뷁쀍', 'One.', '뛟꿻', 'Two.')))) rows.push(ids)
  const template = 'examples/data/chat/template.jinja'
  await expect({ input_ids: rows, labels: rows }).toHaveSoundLossMask({ tokenizer, template })
})
test('two rounds', () => preview(examples([chat('Who?', 'Me.', 'Why?', 'So.')])))
test('short rows', () => expect(examples(short)).toSurviveTruncation())
test('one outlier', () => expect(examples([...short, chat('Well?', ' the'.repeat(20_000))])).toSurviveTruncation())
