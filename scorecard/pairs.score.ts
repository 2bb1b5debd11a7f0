import { chatTemplate, collate, markerChat, preferencePairs, promptCompletion, tokenize } from 'vitest-llm-data'
import { modelFor, named } from './chat/models.ts'
import { below, DATA, hide, PAIRS, sample, say, SYSTEM, write } from './chat/rows.ts'
import { plant, quiet } from './harness.ts'

const SHORT = PAIRS.filter(
  ({ prompt, chosen, rejected }) => prompt.length >= 30 && (prompt + chosen + rejected).length <= 2000,
)

const SHAPES = {
  text: (pair) => pair,
  explicit: ({ prompt, chosen, rejected }) => ({
    prompt: [say('user', prompt)],
    chosen: [say('assistant', chosen)],
    rejected: [say('assistant', rejected)],
  }),
  implicit: ({ prompt, chosen, rejected, otherPrompt = prompt }) => ({
    chosen: [say('user', prompt), say('assistant', chosen)],
    rejected: [say('user', otherPrompt), say('assistant', rejected)],
  }),
  both: (pair) => ({ prompt: pair.prompt, ...SHAPES.implicit(pair) }),
}

/** As TRL prepares a pair: the prompt is what the prompt alone and both whole sides begin with. */
async function prepare(model, pair) {
  const { chosen, rejected } = SHAPES.implicit(pair)
  const texts = [
    model.render({ messages: chosen.slice(0, 1) }, true),
    ...[chosen, rejected].map((messages) => model.render({ messages })),
  ]
  const [prompt, ...sides] = (await Promise.all(texts.map((text) => model.encode(text)))).map(({ ids }) => ids)
  const parted = prompt.findIndex((id, i) => sides[0][i] !== id)
  const length = parted === -1 ? prompt.length : parted
  return sides.map((ids) => ({ ids, length }))
}

/** TRL's batch: all chosen rows, then all rejected. */
function stack(pairs, padId) {
  const rows = [0, 1].flatMap((side) => pairs.map((pair) => pair[side]))
  const width = Math.max(...rows.map(({ ids }) => ids.length))
  const field = (value) => rows.map((row) => Array.from({ length: width }, (_, i) => value(row, i)))
  return {
    input_ids: field(({ ids }, i) => ids[i] ?? padId),
    attention_mask: field(({ ids }, i) => Number(i < ids.length)),
    completion_mask: field(({ ids, length }, i) => Number(i >= length && i < ids.length)),
  }
}

/** The pairs at one stage of a pipeline, and where one of them is there. */
async function atStage(
  stage,
  pairs,
  index,
  { seed, pick },
  { shapes = Object.keys(SHAPES), spoilTokens = (_sides, _pick) => {} } = {},
) {
  const model = await modelFor(seed)
  const { tokenizer } = model
  if (stage === 'batches') {
    const prepared = await Promise.all(pairs.map((pair) => prepare(model, pair)))
    spoilTokens(prepared[index], pick)
    const subject = Array.from({ length: Math.ceil(pairs.length / 4) }, (_, i) =>
      stack(prepared.slice(4 * i, 4 * i + 4), model.padId),
    )
    return { subject, options: { tokenizer }, at: { batch: index >> 2, row: index % 4 } }
  }
  const shape = pick(shapes)
  const file = write(pairs.map(SHAPES[shape]))
  const at = { file, line: index + 1 }
  if (stage === 'rows') return { subject: preferencePairs(file), at }
  const format = shape === 'text' ? promptCompletion() : chatTemplate()
  return { subject: tokenize(preferencePairs(file), { tokenizer, format }), at }
}

const STAGES = ['rows', 'examples', 'batches']

function inPair(code, label, spoil, { stages = STAGES, ...how }: Record<string, unknown> & { stages?: string[] } = {}) {
  for (const stage of stages) {
    plant(code, `${label}, in ${stage}`, async (trial) => {
      const pairs = sample(trial.random, SHORT, 24)
      const index = 1 + below(trial.random, pairs.length - 1)
      const bad = { ...pairs[index], ...spoil(pairs[index], pairs[0], trial.pick) }
      const { subject, options, at } = await atStage(stage, pairs.with(index, bad), index, trial, how)
      return { at, check: () => trial.expect(subject).toBeValidPreferencePairs(options) }
    })
  }
}

inPair('identical-pair', 'one answer twice', ({ chosen }) => ({ rejected: chosen }))
inPair('empty-side', 'a blank answer', (_, __, pick) => ({ [pick(['chosen', 'rejected'])]: pick(['', '', ' ', '\n']) }))
inPair('prompt-mismatch', 'another question on one side', (_, first) => ({ otherPrompt: first.prompt }), {
  shapes: ['implicit', 'both'],
})
inPair('contradictory-pair', 'a pair again, reversed', (_, first) => ({
  ...first,
  chosen: first.rejected,
  rejected: first.chosen,
}))
inPair('prompt-duplicated', 'the prompt before two whole sides', () => ({}), {
  stages: ['batches'],
  spoilTokens(sides) {
    for (const side of sides) side.ids = [...side.ids.slice(0, side.length), ...side.ids]
  },
})
inPair('prompt-length-wrong', "one side's mask is off, or both start at 0", () => ({}), {
  stages: ['batches'],
  spoilTokens(sides, pick) {
    const by = pick([-3, -1, 1, 0])
    if (by === 0) for (const side of sides) side.length = 0
    else pick(sides).length += by
  },
})

/** One row among message pairs, made into examples by the seed's format. */
function inExample(code, label, spoil, format, suits?) {
  plant(code, label, async ({ seed, random, pick, expect }) => {
    const { tokenizer } = await modelFor(seed, suits)
    const { file, at } = hide(random, sample(random, SHORT, 24).map(SHAPES.explicit), spoil(pick(SHORT)))
    const examples = tokenize(preferencePairs(file), { tokenizer, format: format(pick) })
    return { at, check: () => expect(examples).toBeValidPreferencePairs() }
  })
}

const OPENING = SHORT.slice(0, 20)
  .map(({ chosen }) => chosen)
  .join('\n')
const eitherFormat = (pick) => pick([chatTemplate, markerChat])({ maxLength: 1024 })

inExample(
  'identical-after-truncation',
  'the sides part after the limit',
  (pair) => SHAPES.explicit({ ...pair, chosen: OPENING + pair.chosen, rejected: OPENING + pair.rejected }),
  eitherFormat,
)
inExample(
  'prompt-duplicated',
  'sides that begin with the prompt, after the prompt',
  (pair) => ({ ...SHAPES.implicit(pair), prompt: [say('user', pair.prompt)] }),
  eitherFormat,
  (facts) => !named(/Nemo|Bielik/)(facts),
)
inExample(
  'role-dropped',
  'markerChat has no system turn',
  (pair) => {
    const { chosen, rejected } = SHAPES.explicit(pair)
    return { prompt: pair.prompt, chosen: [SYSTEM, ...chosen], rejected: [SYSTEM, ...rejected] }
  },
  () => markerChat(),
)

plant('prompt-length-wrong', 'a stored length is off', async ({ seed, random, pick, expect }) => {
  const { tokenizer } = await modelFor(seed, named(/phi3/))
  const assistantId = (await tokenizer.encode('<|assistant|>')).at(-1)
  const examples = tokenize(preferencePairs(write(sample(random, SHORT, 24))), { tokenizer, format: markerChat() })
  const batches: Record<string, number[]>[] = []
  for await (const batch of collate(examples, { batchSize: 4 })) batches.push(structuredClone(batch) as never)
  const at = { batch: below(random, 6), row: below(random, 4) }
  batches[at.batch]!.prompt_lens![at.row]! += pick([-5, -1, 1, 5])
  return { at, check: () => expect(batches).toBeValidPreferencePairs({ tokenizer, assistantId }) }
})

plant('length-bias', 'the longer side wins nine in ten', async (trial) => {
  const pairs = sample(trial.random, SHORT, 60).map((pair, i) => {
    const [long, short] = [pair.chosen, pair.rejected].toSorted((a, b) => b.length - a.length)
    return i < 5 ? { ...pair, chosen: short, rejected: long } : { ...pair, chosen: long, rejected: short }
  })
  const { subject } = await atStage(trial.pick(['rows', 'examples']), pairs, 0, trial)
  return { check: () => trial.expect(subject).toBeValidPreferencePairs() }
})

function sound(label, change, stages = STAGES) {
  for (const stage of stages) {
    quiet(`${label}, in ${stage}`, async (trial) => {
      const pairs = sample(trial.random, SHORT, 24).map((pair) => ({ ...pair, ...change(pair, trial.pick) }))
      const { subject, options } = await atStage(stage, pairs, 0, trial, {
        shapes: ['text', 'explicit', 'implicit', 'both'],
      })
      await trial.expect(subject).toBeValidPreferencePairs(options)
    })
  }
}

const otherCase = (text) => (text === text.toUpperCase() ? text.toLowerCase() : text.toUpperCase())

sound(
  'real pairs, some with an answer that quotes the question, or that differ in case or spacing',
  ({ prompt, chosen, rejected }, pick) =>
    pick([
      {},
      {},
      { chosen: `${prompt} ${chosen}` },
      { chosen: `You asked: "${prompt}" ${chosen}`, rejected: `You asked: "${prompt}" ${rejected}` },
      { rejected: otherCase(chosen) },
      { rejected: chosen.includes(' ') ? chosen.trim().replace(' ', '  ') : rejected },
    ]),
)

const FILES = ['oasst-pairs.jsonl', 'oasst-pairs-messages.jsonl', 'stack-exchange-paired.json']
quiet(
  'real pair files as they are',
  ({ seed, expect }) => expect(preferencePairs(`${DATA}/preference/${FILES[seed % 3]}`)).toBeValidPreferencePairs(),
  { seeds: 3 },
)
