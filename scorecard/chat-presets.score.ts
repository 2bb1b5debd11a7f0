import { chatTemplate, conversations, preferencePairs, questions, retrievalQa } from 'vitest-llm-data'
import { describeChatData, describePreferenceData, describeRetrievalQa } from 'vitest-llm-data/presets'
import { modelFor } from './chat/models.ts'
import { QUESTIONS, strangers, tokenizerFor } from './chat/questions.ts'
import { CHATS, hide, read, sample, SINGLE, withContent } from './chat/rows.ts'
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
