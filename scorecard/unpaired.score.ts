import { chatTemplate, dataset, preferencePairs, tokenize } from 'vitest-llm-data'
import { modelFor } from './chat/models.ts'
import { below, DATA, PAIRS, sample, say, write } from './chat/rows.ts'
import { plant, quiet } from './harness.ts'

const SHORT = PAIRS.filter(
  ({ prompt, chosen, rejected }) => prompt.length >= 30 && (prompt + chosen + rejected).length <= 2000,
)

const SHAPES = [
  (row) => row,
  ({ prompt, completion, label }) => ({ messages: [say('user', prompt), say('assistant', completion)], label }),
  ({ prompt, completion, label }) => ({
    prompt: [say('user', prompt)],
    completion: [say('assistant', completion)],
    label,
  }),
  ({ prompt, completion, label }) => ({ instruction: prompt, input: '', output: completion, kto_tag: label }),
]

const answersOf = (random) =>
  sample(random, SHORT, 12).flatMap(({ prompt, chosen, rejected }) => [
    { prompt, completion: chosen, label: true },
    { prompt, completion: rejected, label: false },
  ])

/** `spoil` gets the row to replace, and the first row. */
function inRow(code, label, rowsOf, spoil, shapes = SHAPES) {
  plant(code, label, ({ random, pick, expect }) => {
    const rows = rowsOf(random)
    const index = 2 + below(random, rows.length - 2)
    const file = write(rows.with(index, { ...rows[index], ...spoil(rows[index], rows[0], pick) }).map(pick(shapes)))
    const subject = pick([dataset, preferencePairs])(file)
    return { at: { file, line: index + 1 }, check: () => expect(subject).toBeValidPreferencePairs() }
  })
}

inRow('invalid-label', 'a label that is no boolean', answersOf, (_, __, pick) => ({
  label: pick(['False', 'true', null, -1, 2]),
}))
inRow('contradictory-label', 'an answer again, with the other label', answersOf, (_, first) => ({
  ...first,
  label: false,
}))
inRow('empty-side', 'a blank answer with a label', answersOf, (_, __, pick) => ({ completion: pick(['', ' ', '\n']) }))

plant('one-class', 'labels that were cast from text', ({ random, pick, expect }) => {
  const file = write(
    answersOf(random)
      .map((row) => ({ ...row, label: true }))
      .map(pick(SHAPES)),
  )
  return { check: () => expect(dataset(file)).toBeValidPreferencePairs() }
})

const scoredPairs = (random) =>
  sample(random, SHORT, 24).map((pair) => ({ ...pair, high: 5 + below(random, 6), low: 1 + below(random, 5) }))
const SCORES = [
  ({ high, low, ...pair }) => ({ ...pair, score_chosen: high, score_rejected: low }),
  ({ high, low, ...pair }) => ({ ...pair, 'chosen-rating': String(high), 'rejected-rating': String(low) }),
  ({ high, low, ...pair }) => ({ ...pair, chosen_rank: 11 - high, rejected_rank: 11 - low }),
  ({ high, low, ...pair }) => ({ ...pair, margin: high - low }),
]
inRow('score-mismatch', 'the rejected side has the better score', scoredPairs, () => ({ high: 2, low: 8 }), SCORES)
inRow(
  'prompt-duplicated',
  'a plain prompt beside sides that hold it',
  scoredPairs,
  ({ prompt, chosen, rejected }) => ({ chosen: `${prompt} ${chosen}`, rejected: `${prompt} ${rejected}` }),
  SCORES,
)

/** As TRL's collators: KTO's with labels and a mask, and the reward trainer's with neither. */
async function batchOf(seed, pairs, isKto) {
  const { tokenizer, padId } = await modelFor(seed)
  const asTurns = ({ prompt, chosen, rejected }) => ({
    prompt: [say('user', prompt)],
    chosen: [say('assistant', chosen)],
    rejected: [say('assistant', rejected)],
  })
  const examples: Record<string, { ids: number[]; lossMask: number[] }>[] = []
  for await (const each of tokenize(pairs.map(asTurns), { tokenizer, format: chatTemplate() }))
    examples.push(each as never)
  const rows = ['chosen', 'rejected'].flatMap((side) => examples.map((example) => example[side]!))
  const width = Math.max(...rows.map(({ ids }) => ids.length))
  const field = (value) => rows.map((row) => Array.from({ length: width }, (_, i) => value(row, i)))
  const batch = {
    input_ids: field(({ ids }, i) => ids[i] ?? padId),
    attention_mask: field(({ ids }, i) => Number(i < ids.length)),
    ...(isKto && {
      completion_mask: field(({ lossMask }, i) => lossMask[i] ?? 0),
      label: rows.map((_, i) => i < pairs.length),
    }),
  }
  return { batch, tokenizer, source: pairs.map(asTurns) }
}

plant('row-changed', "a label of KTO's batch is flipped", async ({ seed, random, expect }) => {
  const { batch, tokenizer, source } = await batchOf(seed, sample(random, SHORT, 8), true)
  const [file, index] = [write(source), below(random, 8)]
  batch.label[index] = false
  return { at: { file, line: index + 1 }, check: () => expect(batch).toMatchSource(dataset(file), { tokenizer }) }
})

quiet('real answers with labels', async ({ random, pick, expect }) => {
  await expect(dataset(write(answersOf(random).map(pick(SHAPES))))).toBeValidPreferencePairs()
})
quiet('real pairs with scores, some of them tied', async ({ random, pick, expect }) => {
  await expect(dataset(write(scoredPairs(random).map(pick(SCORES))))).toBeValidPreferencePairs()
})
for (const trainer of ['KTO', 'reward'])
  quiet(`batches of the ${trainer} trainer`, async ({ seed, random, expect }) => {
    const { batch, tokenizer, source } = await batchOf(seed, sample(random, SHORT, 8), trainer === 'KTO')
    await expect([batch]).toBeValidPreferencePairs({ tokenizer })
    await expect(batch).toMatchSource(source, { tokenizer })
  })
quiet(
  'real files of labelled answers, and of chosen_messages',
  ({ seed, expect }) =>
    expect(dataset(`${DATA}/shapes/${seed % 2 ? 'kto' : 'chosen-messages'}.jsonl`)).toBeValidPreferencePairs(),
  { seeds: 2 },
)
