import { batches, chatTemplate, conversations, tokenize } from 'vitest-llm-data'
import { anyModel, modelFor, named } from './chat/models.ts'
import { below, CHATS, hasSystem, hide, MULTI, ROWS, sample, SINGLE, WORDY, write } from './chat/rows.ts'
import { collateAs, encodeChat, LAYOUTS } from './chat/trainer.ts'
import { plant, quiet } from './harness.ts'

const ALL = Object.keys(LAYOUTS)
const PADDED = ALL.filter((name) => name !== 'packed')
const closes = ({ unclosed }) => !unclosed
const encodeAll = (model, rows) => Promise.all(rows.map((row) => encodeChat(model, row)))

/** `spoil` changes one sequence, and may give the position of the fault. Pad is EOS in half of the trials. */
function inBatch(code, label, spoil, { suits = anyModel, pool = WORDY, layouts = ALL, against = false } = {}) {
  plant(code, label, async ({ seed, random, pick, expect }) => {
    const model = await modelFor(seed, suits)
    const index = below(random, ROWS)
    const rows = sample(random, CHATS).with(index, pick(pool))
    const sequences = await encodeAll(model, rows)
    const position = spoil(sequences[index], { pick, model })
    const padId = pick([model.padId, model.eosId])
    const made = collateAs(pick(layouts), sequences, padId)
    const [subject, { tokenizer }] = [batches(made.batches, { padId }), model]
    const reference = against && collateAs('right', await encodeAll(model, rows), model.padId).batches
    return {
      at: made.locate(index, position),
      check: () =>
        reference
          ? expect(subject).toMatchExamples(reference, { tokenizer })
          : expect(subject).toHaveSoundLossMask({ tokenizer }),
    }
  })
}

const set = (mask, value, from, to = from + 1) => (mask.fill(value, from, to), from)

inBatch(
  'stop-token-not-trained',
  'one stop token is masked',
  ({ mask, answers }, { pick }) => set(mask, 0, pick(answers).stop),
  { suits: closes },
)
inBatch(
  'stop-token-not-trained',
  'the last answer has none',
  (sequence) => {
    sequence.ids.length = sequence.mask.length = sequence.answers.at(-1).stop
  },
  { suits: closes, layouts: ['right', 'left'] },
)
inBatch(
  'padding-in-loss',
  "one row's padding has labels",
  (sequence) => {
    sequence.trainPadding = true
  },
  { layouts: PADDED },
)
inBatch('no-trained-tokens', 'one mask is empty', ({ mask }) => void mask.fill(0), { layouts: PADDED })
inBatch('prompt-in-loss', 'one sequence is trained whole', ({ mask }) => void mask.fill(1))
inBatch('prompt-in-loss', 'the end of a question is trained', ({ mask, turns }, { pick }) => {
  const { end } = pick(turns.filter(({ role }) => role === 'user'))
  return set(mask, 1, end - 3, end)
})
inBatch(
  'prompt-in-loss',
  'the mask runs on between two answers',
  ({ mask, answers }) => {
    mask.fill(1, answers[0].start, answers[1].start)
  },
  { pool: MULTI },
)
inBatch(
  'answer-not-trained',
  'an earlier answer is masked',
  ({ mask, answers }) => {
    mask.fill(0, 0, answers[1].start)
  },
  { pool: MULTI },
)
inBatch('answer-not-trained', 'a span starts late', ({ mask, answers }, { pick }) => {
  const { start } = pick(answers)
  mask.fill(0, start, start + pick([2, 3, 4]))
})
inBatch('answer-not-trained', 'a hole in an answer', ({ mask, answers }, { pick }) =>
  set(mask, 0, pick(answers).start + 3),
)
inBatch('loss-mask-off-by-one', 'one mask is late', ({ mask }) => void (mask.unshift(0), mask.pop()))
inBatch('loss-mask-off-by-one', 'one mask is early', ({ mask }) => void (mask.shift(), mask.push(0)))
inBatch('double-bos', 'the encoder added another', ({ ids, mask }) => (ids.unshift(ids[0]), mask.unshift(0), 1), {
  suits: ({ bos }) => bos,
})

const against = { against: true }
inBatch(
  'example-mismatch',
  'another id',
  ({ ids, answers }) => (ids[answers[0].start + 2]++, answers[0].start + 2),
  against,
)
inBatch('example-mismatch', 'another mask', ({ mask, answers }) => set(mask, 0, answers[0].start + 2), against)
inBatch(
  'example-mismatch',
  'a token lost',
  ({ ids, mask, turns }) => {
    for (const values of [ids, mask]) values.splice(turns[0].start + 1, 1)
  },
  against,
)

plant('turns-not-found', 'batches of another template', async ({ seed, random, pick, expect }) => {
  const model = await modelFor(seed)
  const other = await modelFor(
    seed,
    named(model.source.includes('<|im_start|>') ? /phi3|Nemo|granite|Seed/ : /qwen|Bielik/),
  )
  const made = collateAs(pick(ALL), await encodeAll(model, sample(random, CHATS, 8)), model.padId)
  const template = other.source
  return {
    at: undefined,
    check: () => expect(made.batches).toHaveSoundLossMask({ tokenizer: model.tokenizer, template }),
  }
})

/** `change` gives each sequence another mask that is as right. */
function sound(label, change, { options = {}, suits = anyModel, layouts = ALL } = {}) {
  quiet(label, async ({ seed, random, pick, expect }) => {
    const model = await modelFor(seed, suits)
    const sequences = await encodeAll(model, sample(random, CHATS))
    for (const sequence of sequences) change(sequence)
    const padId = pick([model.padId, model.eosId])
    const subject = batches(collateAs(pick(layouts), sequences, padId).batches, { padId })
    await expect(subject).toHaveSoundLossMask({ tokenizer: model.tokenizer, ...options })
  })
}

sound("a trainer's right masks", () => {})
sound('the token before each answer and all after the last are trained', ({ mask, answers }) => {
  for (const { start } of answers) mask[start - 1] = 1
  mask.fill(1, answers.at(-1).start)
})
sound('only the last answer, on purpose', ({ mask, answers }) => mask.fill(0, 0, answers.at(-1).start), {
  options: { trainOn: 'last' },
})
sound('every token, on purpose', ({ mask }) => mask.fill(1), { options: { trainOn: 'all' } })

quiet('left padding with BOS', async ({ seed, random, expect }) => {
  const model = await modelFor(seed, ({ bos }) => bos)
  const made = collateAs('left', await encodeAll(model, sample(random, CHATS)), model.tokenizer.special.bos)
  await expect(made.batches).toHaveSoundLossMask({ tokenizer: model.tokenizer })
})

quiet('the same sequences in two layouts', async ({ seed, random, pick, expect }) => {
  const model = await modelFor(seed)
  const sequences = await encodeAll(model, sample(random, CHATS))
  const [one, other] = [pick(ALL), pick(ALL)].map((layout) => collateAs(layout, sequences, model.padId).batches)
  await expect(one!).toMatchExamples(other!, { tokenizer: model.tokenizer })
})

quiet('the examples of chatTemplate', async ({ seed, random, pick, expect }) => {
  const { tokenizer, losesSystem } = await modelFor(seed)
  const trainOn = pick(['assistant', 'last', 'completion', 'all'] as const)
  const isFaulty = (row) => losesSystem && trainOn === 'completion' && hasSystem(row)
  const rows = conversations(write(sample(random, CHATS).filter((row) => !isFaulty(row))))
  await expect(tokenize(rows, { tokenizer, format: chatTemplate({ trainOn }) })).toHaveSoundLossMask()
})

// TRL starts the loss where the prompt alone and the whole row part. Here that is at the system text, before the question.
plant('prompt-in-loss', 'a system text that the template writes only into a prompt', async (dice) => {
  const { tokenizer } = await modelFor(dice.seed, ({ losesSystem }) => losesSystem)
  const { file, at } = hide(dice.random, sample(dice.random, SINGLE), dice.pick(WORDY.filter(hasSystem)))
  const examples = tokenize(conversations(file), { tokenizer, format: chatTemplate({ trainOn: 'completion' }) })
  return { at, check: () => dice.expect(examples).toHaveSoundLossMask() }
})
