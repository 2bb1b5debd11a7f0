import { expect, test } from 'vitest'
import { collate, conversations, llmStudio, loadTokenizer, tokenize } from 'vitest-llm-data'
import { collect, failure, has, SHARED, vectors } from '../support/index.ts'

const gpt2 = has.shared ? await loadTokenizer(`${SHARED}/data/tokenizers/gpt2`, { eos: '<|endoftext|>' }) : undefined

test.for(vectors('llm-studio'))('matches the reference with $options', async (vector) => {
  const data = conversations(vector.rows, vector.conversations)
  const examples = tokenize(data, { tokenizer: gpt2!, format: llmStudio(vector.options) })
  const batches = await collect(collate(examples, { batchSize: 1 }))
  const samples = batches.map((batch) =>
    Object.fromEntries(Object.entries(batch).map(([key, rows]) => [key, rows![0]])),
  )
  expect(samples).toEqual(vector.expected)
})

// One token for each character, and `$` is EOS.
const letters = (special) => ({
  special,
  encode: (text: string) => Array.from(text, (character) => character.charCodeAt(0)),
  decode: (ids: number[]) => String.fromCharCode(...ids),
})
const tokenizer = letters({ eos: 36 })
const chat = (...texts) => ({
  messages: texts.map((content, i) => ({ role: i % 2 ? 'assistant' : 'user', content })),
})
const made = (rows, options, using = tokenizer) =>
  tokenize(rows, { tokenizer: using, format: llmStudio({ promptStart: 'P', answerSeparator: 'A', ...options }) })

test('names its parts, and marks the answers that are left out on purpose', async () => {
  const [example] = await collect(made([chat('a', 'b', 'c', 'd')], { maxLength: 12, trainOn: 'last' }))
  expect(example).toMatchObject({ text: 'Pa$Ab$Pc$Ad$', lossMask: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1] })
  expect(example!.cut).toBeUndefined()
  expect(example!.parts).toEqual([
    { name: 'prompt', start: 0, end: 4 },
    { name: 'answer', start: 4, end: 5, untrained: true },
    { name: 'stop', start: 5, end: 6, untrained: true },
    { name: 'prompt', start: 6, end: 10 },
    { name: 'answer', start: 10, end: 11 },
    { name: 'stop', start: 11, end: 12 },
  ])
})

test('adds up what both cuts took', async () => {
  const [example] = await collect(made([chat('abcd', 'uvwxyz')], { maxLength: 5 }))
  expect(tokenizer.decode(example!.ids)).toBe('uvwxy')
  expect(tokenizer.decode(example!.promptIds)).toBe('bcd$A')
  expect(example!.cut).toEqual({ neededLength: 14 })
  expect(example!.parts).toEqual([
    { name: 'prompt', start: 0, end: 0, lost: 7 },
    { name: 'answer', start: 0, end: 5, lost: 1 },
    { name: 'stop', start: 5, end: 5, lost: 1 },
  ])
})

test('pads with the pad id, else the unknown id, else EOS, unless told otherwise', async () => {
  const firstId = async (special, options = {}) => {
    const [batch] = await collect(collate(made([chat('a', 'b')], { maxLength: 7 }, letters(special)), options))
    return batch!.input_ids![0][0]
  }
  expect(await firstId({ eos: 36, unk: 1, pad: 0 })).toBe(0)
  expect(await firstId({ eos: 36, unk: 1 })).toBe(1)
  expect(await firstId({ eos: 36 })).toBe(36)
  expect(await firstId({ eos: 36 }, { padId: 9 })).toBe(9)
  expect(await firstId({ eos: 36 }, { side: 'right' })).toBe(80)
})

test('skips what is not rounds, and drops a last prompt without an answer', async () => {
  const doubled = { messages: [...chat('a').messages, ...chat('a', 'b').messages] }
  const examples = await collect(made([doubled, chat('a'), chat('a', 'b', 'c')], { maxLength: 20 }))
  expect(examples.map(({ skipped, text }) => skipped ?? text)).toEqual([
    'messages[1] is not the assistant turn that is due',
    'it has no answer',
    'Pa$Ab$',
  ])
})

test('misuse throws', async () => {
  expect(() => llmStudio({} as never)).toThrow('maxLength is required')
  expect(await failure(collect(made([{ prompt: 'a' }], { maxLength: 9 })))).toMatch(/^row 0: .*\nFix: .*conversations/)
  expect(await failure(collect(made([chat('a', 'b')], { maxLength: 9 }, letters({}))))).toContain('no EOS token')
})
