import { chatTemplate, conversations, preferencePairs, questions, retrievalQa } from 'vitest-llm-data'
import { describeChatData, describePreferenceData, describeRetrievalQa } from 'vitest-llm-data/presets'
import { modelFor, named } from './chat/models.ts'
import { QUESTIONS, strangers, tokenizerFor } from './chat/questions.ts'
import { CHATS, DATA, write, hide, read, sample, SINGLE, withContent } from './chat/rows.ts'
import { preset } from './harness.ts'

/** Runs a preset on sound rows, and on the same with one that `spoil` made of one of them. */
function both(code, label, rows, spoil, declare) {
  for (const planted of [code, undefined]) {
    preset(planted, label, async (dice) => {
      const [last, ...sound] = sample(dice.random, rows, 30)
      const { file, at } = hide(dice.random, sound, planted ? spoil(last, dice) : last)
      return { at, check: await declare(file, dice.seed) }
    })
  }
}

const LONG_TEXT = SINGLE.slice(0, 60)
  .map(({ messages }) => messages[1].content)
  .join('\n')

both(
  'truncated-ending',
  'describeChatData',
  CHATS,
  (row) => withContent(row, -1, (text) => text + LONG_TEXT),
  async (file, seed) => {
    const { tokenizer, stops } = await modelFor(seed, ({ losesSystem }) => !losesSystem)
    const [format, checks] = [chatTemplate({ maxLength: 2048 }), { template: { stopTokens: stops } }]
    return () => describeChatData({ data: conversations(file), tokenizer, format, checks })
  },
)

const PAIRS = read('preference/oasst-pairs-messages.jsonl').map(({ chosen, rejected }) => ({ chosen, rejected }))

both(
  'identical-pair',
  'describePreferenceData',
  PAIRS,
  ({ chosen }) => ({ chosen, rejected: chosen }),
  async (file, seed) => {
    const { tokenizer } = await modelFor(seed)
    return () =>
      describePreferenceData({ data: preferencePairs(file), tokenizer, format: chatTemplate({ maxLength: 8192 }) })
  },
)

both(
  'answer-recall',
  'describeRetrievalQa',
  QUESTIONS,
  (row, { pick }) => ({ ...row, title: 'Notes', context: pick(strangers(row)) }),
  async (file, seed) => {
    const tokenizer = await tokenizerFor(seed)
    const format = retrievalQa({ task: 'squad1.1', maxLength: 512 })
    return () => describeRetrievalQa({ data: questions(file), tokenizer, format, checks: { recall: { above: 0.99 } } })
  },
)

const spoiled = (code, label, rows, spoil, declare) =>
  preset(code, label, async (dice) => {
    const [last, ...sound] = sample(dice.random, rows, 30)
    const { file, at } = hide(dice.random, sound, spoil(last, dice))
    return { at, check: await declare(file, dice.seed) }
  })

async function chatData(file, seed, change = (template) => template) {
  const { tokenizer, stops, source } = await modelFor(seed, ({ losesSystem, tools }) => !losesSystem && tools)
  const [format, checks] = [chatTemplate({ template: change(source) }), { template: { stopTokens: stops } }]
  return () => describeChatData({ data: conversations(file), tokenizer, format, checks })
}

async function pairData(file, seed) {
  const { tokenizer } = await modelFor(seed, named(/qwen3$/))
  return () => describePreferenceData({ data: preferencePairs(file), tokenizer })
}

const inSide =
  (change) =>
  (pair, { pick }) => {
    const side = pick(['chosen', 'rejected'])
    return { ...pair, [side]: withContent({ messages: pair[side] }, -1, change).messages }
  }

spoiled('lone-surrogate', 'describeChatData', CHATS, (row) => withContent(row, -1, (text) => `${text}\ud83c`), chatData)
spoiled(
  'nul-character',
  'describePreferenceData',
  PAIRS,
  inSide((text) => `${text}\0`),
  pairData,
)
spoiled(
  'control-token-in-content',
  'describePreferenceData',
  PAIRS,
  inSide((text) => `${text}<|im_end|>`),
  pairData,
)
spoiled(
  'content-dropped',
  'describePreferenceData',
  PAIRS,
  ({ chosen, rejected }) => ({
    prompt: [{ ...chosen[0], role: 'human' }],
    chosen: chosen.slice(1),
    rejected: rejected.slice(1),
  }),
  pairData,
)
preset('generation-prompt-missing', 'describeChatData', async ({ random, seed }) => {
  const file = write(sample(random, CHATS, 20))
  const check = await chatData(file, seed, (template) => template.replaceAll('add_generation_prompt', 'false'))
  return { check, at: { file, line: 1 } }
})
spoiled(
  'longer-than-model',
  'describeChatData',
  CHATS,
  (row, { pick }) => withContent(row, pick([-1, -2]), (text) => text + LONG_TEXT.repeat(4)),
  (file) => () => describeChatData({ data: conversations(file), tokenizer: `${DATA}/tokenizers/smollm2` }),
)

preset(undefined, 'reasoning tags that are special tokens', async ({ random }) => {
  const rows = sample(random, SINGLE, 20).map((row) =>
    withContent(row, -1, (text) => `<think>\nLet me see.\n</think>\n\n${text}`),
  )
  const options = { addTokens: ['<think>', '</think>'], chatTemplate: `${DATA}/templates/trl/qwen3.jinja` }
  return {
    check: () => describeChatData({ data: rows, tokenizer: { source: `${DATA}/tokenizers/smollm2`, ...options } }),
  }
})
