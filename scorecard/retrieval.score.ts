import { questions, retrievalQa, tokenize } from 'vitest-llm-data'
import { QUESTIONS, strangers, tokenizerFor } from './chat/questions.ts'
import { hide, sample, write } from './chat/rows.ts'
import { plant, quiet } from './harness.ts'

const MAX_LENGTH = 512
const SOUND = QUESTIONS.map((row) => ({ ...row, task: 'squad1.1' }))
const filler = (random, row) => sample(random, strangers(row), 8).join(' ')

async function examplesOf(file, { seed, pick }, styles = ['chat', 'retro', 'short']) {
  const format = retrievalQa({ maxLength: MAX_LENGTH, style: pick(styles) })
  return tokenize(questions(file), { tokenizer: await tokenizerFor(seed), format })
}

function inRow(code, label, spoil, styles?) {
  plant(code, label, async (trial) => {
    const { random, pick, expect } = trial
    const row = pick(SOUND)
    const { file, at } = hide(random, sample(random, SOUND), { ...row, ...spoil(row, trial) })
    const examples = await examplesOf(file, trial, styles)
    return { at, check: () => expect(examples).toSurviveTruncation() }
  })
}

inRow('negative-context-budget', 'a question longer than the limit', (row, { random }) => ({
  question: `${filler(random, row)} ${row.question}`,
}))
inRow('answer-cut-from-context', 'the answer stands past the budget', (row, { random }) => ({
  context: `${filler(random, row)} ${row.context}`,
  title: 'Notes',
}))
inRow('empty-context', 'a blank passage', (_, { pick }) => ({ context: pick(['', ' ', '\n']) }))
inRow('unknown-task', 'a misspelled task', (_, { pick }) => ({ task: pick(['squad', 'SQuAD1.1', 'NQ']) }), [
  'chat',
  'retro',
])
inRow('row-skipped', 'a question with no answer', () => ({ answers: { text: [], answer_start: [] } }))

plant('replacement-character', 'a passage is cut inside a character', async ({ seed, random, pick, expect }) => {
  const tokenizer = await tokenizerFor(seed)
  const row = pick(SOUND)
  // Of two limits in a row, one falls inside a character that takes several tokens.
  const { file, at } = hide(random, sample(random, SOUND, 20), { ...row, context: row.context + '𓀀'.repeat(400) })
  const survives = (maxLength) =>
    expect(tokenize(questions(file), { tokenizer, format: retrievalQa({ maxLength }) })).toSurviveTruncation({
      allow: ['truncated-ending', 'prompt-truncated'],
    })
  return { at, check: () => survives(MAX_LENGTH).then(() => survives(MAX_LENGTH + 1)) }
})

/** The row's own passage at `rank`, among those of other articles. */
function retrieved(row, random, rank) {
  const texts = sample(random, strangers(row), 4).toSpliced(rank, 0, row.context).slice(0, 4)
  return { question: row.question, answers: row.answers.text, ctxs: texts.map((text) => ({ title: 'Notes', text })) }
}
const FEW = QUESTIONS.filter((_, i) => i % 4 === 0)
const recalls = (expect, file) =>
  expect(questions(file, { neighborSource: 'retrieved' })).toHaveAnswerRecallAbove(0.99, { k: 2 })

plant('answer-recall', 'the passage is ranked too low, or not retrieved', ({ random, pick, expect }) => {
  const sound = sample(random, FEW).map((row) => retrieved(row, random, pick([0, 1])))
  const { file, at } = hide(random, sound, retrieved(pick(QUESTIONS), random, pick([2, 3, 4])))
  return { at, check: () => recalls(expect, file) }
})

quiet('the passage is among the first two', ({ random, pick, expect }) =>
  recalls(expect, write(sample(random, QUESTIONS).map((row) => retrieved(row, random, pick([0, 1]))))),
)

quiet('questions whose passages fit', async (trial) => {
  const examples = await examplesOf(write(sample(trial.random, SOUND)), trial)
  await trial.expect(examples).toSurviveTruncation()
  await trial.expect(examples).toHaveSoundLossMask()
})

// The trainer's budget can overflow where the pieces are joined, which is a real fault. So a row counts as sound only
// if its tokens still end with the whole answer, after the cue.
quiet('a passage that is cut within its budget', async (trial) => {
  const { seed, random, expect } = trial
  const tokenizer = await tokenizerFor(seed)
  const rows = sample(random, SOUND, 10).map((row, i) =>
    i < 4 ? row : { ...row, context: `${row.context} ${filler(random, row)}` },
  )
  const examples = await examplesOf(write(rows), trial)
  const whole: string[] = []
  for await (const { ids, text } of examples) {
    const kept = await tokenizer.decode(ids.slice(0, -1))
    if (kept.replaceAll(/\s/g, '').endsWith(text.replaceAll(/\s/g, '').slice(-60))) whole.push(text)
  }
  await expect(examples.filter(({ text }) => whole.includes(text))).toSurviveTruncation()
})
