import { dataset, loadTokenizer, questions } from 'vitest-llm-data'
import { QUESTIONS, strangers } from './chat/questions.ts'
import { DATA, hide, read, sample, say, write } from './chat/rows.ts'
import { plant, quiet } from './harness.ts'

const PROMPTS = read('shapes/rl-prompts.jsonl')
const tokenizer = await loadTokenizer(`${DATA}/tokenizers/smollm2`)
const soundPrompts = (expect, file) => expect(dataset(file)).toBeSoundPrompts({ tokenizer, maxLength: 512 })

function inPrompt(code, label, spoil) {
  plant(code, label, (trial) => {
    const [row, ...others] = sample(trial.random, PROMPTS)
    const { file, at } = hide(trial.random, others, { ...row, ...spoil(row, trial) })
    return { at, check: () => soundPrompts(trial.expect, file) }
  })
}

inPrompt('ends-with-answer', 'a prompt keeps its answer', (row, { pick }) => ({
  messages: [...row.messages, say('assistant', pick([row.reference_answer, row.ground_truth]))],
}))
inPrompt('empty-text', 'a ground truth was not extracted', (_, { pick }) => ({
  ground_truth: pick(['', ' ', null, undefined]),
}))
inPrompt('prompt-truncated', 'a prompt with many worked examples', (row, { random }) => ({
  messages: [
    say(
      'user',
      [...sample(random, PROMPTS, 15).map((each) => each.reference_answer), row.messages[0].content].join('\n'),
    ),
  ],
}))

plant('conflicting-answers', 'a prompt comes again with another ground truth', ({ random, pick, expect }) => {
  const rows = sample(random, PROMPTS)
  const again = pick(rows)
  const file = write([...rows, { ...again, ground_truth: `${again.ground_truth}${pick(['0', '.5'])}` }])
  return { at: { file, line: rows.length + 1 }, check: () => soundPrompts(expect, file) }
})

quiet('prompts with ground truths, some with a prefill', ({ random, pick, expect }) => {
  const rows = sample(random, PROMPTS).map((row) => ({
    ...row,
    messages: [...row.messages, ...pick([[], [say('assistant', '<think>')]])],
  }))
  return soundPrompts(expect, write(rows))
})
quiet("verl's GSM8K", ({ expect }) => soundPrompts(expect, `${DATA}/formats/hf-datasets/gsm8k-test.parquet`), {
  seeds: 1,
})

const TRIPLETS = read('shapes/triplets.jsonl')

function inTriplet(code, label, spoil) {
  plant(code, label, (trial) => {
    const [row, ...others] = sample(trial.random, TRIPLETS)
    const { file, at } = hide(trial.random, others, { ...row, ...spoil(row, trial) })
    return { at, check: () => trial.expect(dataset(file)).toBeSoundTriplets() }
  })
}

inTriplet('positive-among-negatives', 'the corpus has the positive twice', ({ pos: [text], neg }, { pick }) => ({
  neg: neg.with(
    pick([0, 3, 6]),
    pick([text, text.toUpperCase(), text.normalize('NFD'), `${text.replaceAll(' ', '  ')}\n`]),
  ),
}))
inTriplet('repeated-text', 'negatives are filled up', ({ query, neg }, { pick }) => ({
  neg: neg.with(6, pick([neg[0], query])),
}))
inTriplet('empty-text', 'a passage was not found', ({ neg }, { pick }) => ({ neg: neg.with(pick([0, 6]), '') }))
inTriplet('score-mismatch', 'a negative is removed after scoring', ({ neg, neg_scores }, { pick }) =>
  pick([{ neg: neg.slice(1) }, { neg_scores: neg_scores.with(2, null) }]),
)

/** A question with its own passage, and one of another article. */
const flatTriplets = (random) =>
  sample(random, QUESTIONS).map((row) => ({
    anchor: row.question,
    positive: row.context,
    negative: sample(random, strangers(row), 1)[0],
  }))

plant('column-order', 'an id in front, or the negative first', ({ random, pick, expect }) => {
  const reorder = pick([(row, id) => ({ id, ...row }), ({ positive, ...rest }) => ({ ...rest, positive })])
  const file = write(flatTriplets(random).map(reorder))
  return { at: { file, line: 1 }, check: () => expect(dataset(file)).toBeSoundTriplets() }
})

quiet('triplets in columns', ({ random, expect }) => expect(dataset(write(flatTriplets(random)))).toBeSoundTriplets())
quiet("FlagEmbedding's triplets", ({ expect }) => expect(TRIPLETS).toBeSoundTriplets(), { seeds: 1 })

plant('answer-offset', 'the context is edited after the offset was counted', ({ random, pick, expect }) => {
  const [row, ...others] = sample(random, QUESTIONS)
  const { file, at } = hide(random, others, { ...row, context: pick([' ', '\ufeff', 'Note 😀: ']) + row.context })
  return { at, check: () => expect(questions(file)).toHaveAnswersAtOffsets() }
})

quiet('offsets in code points, after an emoji', ({ random, expect }) => {
  const rows = sample(random, QUESTIONS).map(({ context, answers, ...row }) => ({
    ...row,
    context: `😀 ${context}`,
    answers: { ...answers, answer_start: answers.answer_start.map((start) => start + 2) },
  }))
  return expect(questions(write(rows))).toHaveAnswersAtOffsets()
})
