// Warnings that most of the rows have.
import {
  chatTemplate,
  conversations,
  corpus,
  promptCompletion,
  questions,
  retrievalQa,
  tokenize,
} from 'vitest-llm-data'
import { DATA } from '../test/support/index.ts'
import { modelFor } from './chat/models.ts'
import { CHATS, PAIRS, say, SINGLE } from './chat/rows.ts'
import { plant, quiet } from './harness.ts'
import { someQuestions, someSquad } from './real-rows.ts'
import { ENGLISH, fileOf, rotate, sample, someDocuments } from './real-text.ts'
import { LOSSLESS, whole } from './real-tokenizers.ts'

const inMost = (code, label, check) => plant(code, label, (dice) => ({ check: () => check(dice), overCeiling: true }))
/** Spoils three rows of four. */
const mostly = (rows, spoil) => rows.map((row, i) => (i % 4 ? spoil(row, i) : row))

inMost('mojibake', 'most documents', (dice) =>
  dice.expect(mostly(someDocuments(dice), (text) => Buffer.from(`${text} “é”`).toString('latin1'))).toHaveCleanText(),
)
inMost('replacement-character', 'most documents', (dice) =>
  dice.expect(mostly(someDocuments(dice), (text) => `${text}\ufffd`)).toHaveCleanText(),
)
inMost('short-duplicate', 'a corpus of short texts, twice', (dice) => {
  const texts = someQuestions(dice, 100).map(({ question }) => question)
  return dice.expect(corpus(fileOf([...texts, ...texts]))).toHaveNoDuplicates()
})
inMost('short-overlap', 'two lists of names', (dice) => {
  const names = [...new Set(someSquad(dice).map(({ title }) => title.split('_').slice(0, 3).join(' ')))]
  return dice.expect(corpus(fileOf(names))).toBeDisjointFrom(corpus(fileOf(names)))
})
inMost('row-skipped', 'most answers are empty', (dice) =>
  dice
    .expect(conversations(fileOf(mostly(someQuestions(dice, 60), (row) => ({ ...row, answer: '' })))))
    .toBeWellFormedConversations(),
)
inMost('orphan-parent', 'most parents were filtered out', (dice) => {
  const rows = someQuestions(dice, 60).map((row, id) => ({ ...row, id, parent_id: id % 4 ? id + 1000 : null }))
  return dice.expect(conversations(fileOf(rows))).toBeWellFormedConversations()
})
inMost('ends-with-user', 'most chats lost their last answer', (dice) =>
  dice
    .expect(mostly(sample(dice, CHATS, 40), ({ messages }) => ({ messages: [...messages, say('user', 'And then?')] })))
    .toBeWellFormedConversations(),
)
inMost('contradictory-pair', 'each pair in both orders', (dice) =>
  dice
    .expect(
      sample(dice, PAIRS, 30).flatMap((pair) => [pair, { ...pair, chosen: pair.rejected, rejected: pair.chosen }]),
    )
    .toBeValidPreferencePairs(),
)
inMost('boundary-token-merge', 'every prompt ends in a space', async (dice) => {
  const rows = someDocuments(dice, ENGLISH, 30).map((text) => ({ prompt: `${text}\nAnswer: `, completion: 'the end' }))
  const tokenizer = await whole(
    rotate(
      dice,
      LOSSLESS.filter((name) => !name.includes('polyglot')),
    ),
  )
  return dice.expect(tokenize(rows, { tokenizer, format: promptCompletion() })).toHaveSoundLossMask()
})

async function prompts(dice, rows, maxLength) {
  const format = retrievalQa({ task: 'nq', style: 'short', maxLength })
  return tokenize(questions(fileOf(rows)), { tokenizer: await whole(rotate(dice, LOSSLESS)), format })
}
inMost('empty-context', 'no question has a passage', async (dice) =>
  dice.expect(await prompts(dice, someQuestions(dice, 30), 512)).toSurviveTruncation(),
)
inMost('answer-cut-from-context', 'every answer stands past the budget', async (dice) => {
  const rows = someSquad(dice)
    .slice(0, 20)
    .map((row) => ({ ...row, context: `${'And so on. '.repeat(100)}${row.context}` }))
  return dice.expect(await prompts(dice, rows, 200)).toSurviveTruncation()
})

quiet(
  'the real data that the ceilings are set from',
  async ({ expect }) => {
    await expect(corpus(`${DATA}/text/en/c4-sample.jsonl.gz`)).toHaveCleanText()
    await expect(corpus(`${DATA}/text/parallel/xquad/ar.jsonl`)).toHaveCleanText()
    await expect(corpus(`${DATA}/text/en/tiny-shakespeare.txt`)).toHaveNoDuplicates()
    await expect(conversations(`${DATA}/chat/oasst-trees.jsonl`)).toBeWellFormedConversations()
  },
  { seeds: 1 },
)

quiet('chats under a real template', async (dice) => {
  const { tokenizer } = await modelFor(dice.seed, ({ losesSystem }) => !losesSystem)
  await dice.expect(tokenize(sample(dice, SINGLE, 30), { tokenizer, format: chatTemplate() })).toHaveSoundLossMask()
})

inMost('answer-cut-from-context', 'the same, in copies of the examples', async (dice) => {
  const rows = someSquad(dice)
    .slice(0, 20)
    .map((row) => ({ ...row, context: `${'And so on. '.repeat(100)}${row.context}` }))
  const copy = rotate(dice, [(example) => ({ ...example }), (example) => structuredClone(example)])
  return dice.expect((await prompts(dice, rows, 200)).map(copy)).toSurviveTruncation()
})
