// What the stored files were made from.
import { chatTemplate, conversations, corpus, loadTokenizer, tokenize } from 'vitest-llm-data'
import { SAMPLE } from '../support/paths.ts'

export const TEXT = corpus(`${SAMPLE}/ko.jsonl`).take(2)

export const FAULTY_ROWS = [{ text: '' }, { text: '' }, { text: '한\0', id: 7, tags: [1.5, null], none: null }]

export const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`, {
  addTokens: ['<|turn|>', '<|end|>'],
  eos: '<|end|>',
})

export function examples(maxLength) {
  const format = chatTemplate({ template: `${SAMPLE}/chat/template.jinja`, maxLength })
  return tokenize(conversations(`${SAMPLE}/chat/conversations.jsonl`).take(2), { tokenizer, format })
}
