// One row goes astray between its file and the trainer, in each way that batches are laid out.
import { conversations, corpus, preferencePairs } from 'vitest-llm-data'
import { modelFor } from './chat/models.ts'
import { CALLS, CHATS, hasSystem, PAIRS, say, SYSTEM, withContent, withResult, WORDY, write } from './chat/rows.ts'
import { collateAs, LAYOUTS } from './chat/trainer.ts'
import { plant, quiet } from './harness.ts'
import { below, ENGLISH, fileOf, KOREAN, sample, someDocuments } from './real-text.ts'
import { LOSSLESS, whole } from './real-tokenizers.ts'

const groups = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size))
const shuffled = (dice, items) => sample(dice, items, items.length)
const unbatched = (rows) => rows.map((input_ids) => ({ input_ids }))

/** Shuffled, and then padded, packed with or without positions, split, or cut into windows. No token is left out. */
function laidOut(dice, sequences, padId) {
  const all = shuffled(dice, sequences)
  const layout = dice.pick([...Object.keys(LAYOUTS), 'joined', 'split', 'windows', 'windows'])
  if (layout === 'joined') return unbatched(groups(all, 5).map((some) => some.flat()))
  if (layout === 'split')
    return unbatched(
      shuffled(
        dice,
        all.flatMap((ids) => groups(ids, 200)),
      ),
    )
  if (layout === 'windows') return unbatched(shuffled(dice, groups(all.flat(), dice.pick([64, 128, 512]))))
  const made = collateAs(
    layout,
    all.map((ids) => ({ ids, mask: ids.map(() => 1) })),
    padId,
  ).batches
  // A last batch that is not full shows that none is dropped.
  return all.length % 4 === 0 ? [...made.slice(0, -1), ...all.slice(-4).map((input_ids) => ({ input_ids }))] : made
}

const keepsSystem = ({ losesSystem }) => !losesSystem
const firstOf = ({ messages }) => messages.find(({ role }) => role === 'user').content
const distinct = (rows) => [...new Map(rows.map((row) => [firstOf(row), row])).values()]
const LONG = distinct(WORDY).filter(({ messages }) => messages.at(-1).content.length > 300)

/** `spoil` gives the rows that the trainer gets in place of one. */
function chatTrial(spoil, { pool = LONG, suits = keepsSystem as (facts) => unknown, others = CHATS } = {}) {
  return async (dice) => {
    const model = await modelFor(dice.seed, suits)
    const [row] = sample(dice, pool, 1)
    const rest = sample(dice, others, 30).filter((each) => firstOf(each) !== firstOf(row))
    const index = below(dice, rest.length)
    const file = write(rest.toSpliced(index, 0, row))
    const ids = await Promise.all(
      [...rest, ...spoil(row)].map(async (each) => (await model.encode(model.render(each))).ids),
    )
    const batches = laidOut(dice, ids, model.padId)
    return {
      at: { file, line: index + 1 },
      check: () =>
        dice.expect(batches).toMatchSource(conversations(file), { tokenizer: model.tokenizer, strict: true }),
    }
  }
}

function textTrial(spoil) {
  return async (dice) => {
    const tokenizer = await whole(dice.pick(LOSSLESS))
    const texts = someDocuments(dice, [...ENGLISH, ...KOREAN], 40)
    const index = texts.findLastIndex(
      (text) => text.length >= Math.min(130, Math.max(...texts.map(({ length }) => length))),
    )
    const file = fileOf(texts)
    const given = texts.toSpliced(index, 1, ...spoil(texts[index]))
    const ids = await Promise.all(
      given.map(async (text) => [...(await tokenizer.encode(text, { addSpecialTokens: true })), tokenizer.special.eos]),
    )
    const batches = laidOut(dice, ids, tokenizer.special.eos)
    return {
      at: { file, line: index + 1 },
      check: () => dice.expect(batches).toMatchSource(corpus(file), { tokenizer }),
    }
  }
}

/** TRL's batches of pairs, each of three. */
function pairTrial(spoil) {
  return async (dice) => {
    const tokenizer = await whole(dice.pick(LOSSLESS))
    const pairs = sample(
      dice,
      PAIRS.filter(({ prompt, chosen, rejected }) => (prompt + chosen + rejected).length < 2500),
      13,
    )
    const file = write(pairs)
    const batches = []
    for (const some of groups(shuffled(dice, pairs.with(5, spoil(pairs[5], pairs[6]))), 3)) {
      const sides = ['chosen', 'rejected'].flatMap((side) => some.map((pair) => [`${pair.prompt}\n`, pair[side]]))
      const rows = await Promise.all(sides.map((texts) => Promise.all(texts.map((text) => tokenizer.encode(text)))))
      const width = Math.max(...rows.map((row) => row.flat().length))
      const field = (of) =>
        rows.map(([prompt, answer]) =>
          Object.assign(Array(width).fill(0), [...prompt.map((id) => of(id, 0)), ...answer.map((id) => of(id, 1))]),
        )
      batches.push({
        input_ids: field((id) => id),
        attention_mask: field(() => 1),
        completion_mask: field((_, own) => own),
      } as never)
    }
    return {
      at: { file, line: 6 },
      check: () => dice.expect(batches).toMatchSource(preferencePairs(file), { tokenizer }),
    }
  }
}

const anywhere = (trial) => async (dice) => ({ check: (await trial(dice)).check })
const sound = (trial) => async (dice) => (await trial(dice)).check()
const half = (text) => [...text].slice(0, [...text].length >> 1).join('')
const changeInside = (text) => `${half(text)}§${text.slice(half(text).length)}`
const withTools = { pool: distinct(CALLS).map((row) => withResult(row)), suits: ({ tools }) => tools }
const FERRY = 'The last ferry to the island leaves at nine, whatever the weather, and takes about forty minutes.'

plant(
  'row-repeated',
  'a conversation comes twice',
  chatTrial((row) => [row, row]),
)
plant(
  'row-repeated',
  'a document comes twice',
  textTrial((text) => [text, text]),
)
plant(
  'row-cut',
  'half of an answer is lost',
  chatTrial((row) => [withContent(row, -1, half)]),
)
plant(
  'row-cut',
  'half of a document is lost',
  textTrial((text) => [half(text)]),
)
plant(
  'row-changed',
  'one character is added to an answer',
  chatTrial((row) => [withContent(row, -1, changeInside)]),
)
plant(
  'row-changed',
  'one character is added to a document',
  textTrial((text) => [changeInside(text)]),
)
plant(
  'row-changed',
  'the sides of a pair are swapped',
  pairTrial((pair) => ({ ...pair, chosen: pair.rejected, rejected: pair.chosen })),
)
plant(
  'part-dropped',
  'a system message of its own is dropped',
  chatTrial(({ messages }) => [{ messages: messages.slice(1) }], {
    pool: LONG.filter((row) => !hasSystem(row)).map(({ messages }) => ({
      messages: [say('system', FERRY), ...messages],
    })),
  }),
)
plant(
  'part-dropped',
  'the tools are dropped',
  chatTrial(({ messages }) => [{ messages }], {
    ...withTools,
    pool: withTools.pool.map((row) => ({
      ...row,
      tools: [{ type: 'function', function: { ...row.tools[0].function, description: FERRY.replaceAll(',', '') } }],
    })),
  }),
)
plant(
  'foreign-text',
  'a conversation from elsewhere',
  anywhere(chatTrial((row) => [row, { messages: [say('user', 'When does it leave?'), say('assistant', FERRY)] }])),
)
plant('foreign-text', 'a document from elsewhere', anywhere(textTrial((text) => [text, FERRY])))

// In a stream, one short row may be the last part of a row that the trainer drops. So these are rows of their own.
plant('row-missing', 'a conversation is lost', async (dice) => {
  const model = await modelFor(dice.seed, keepsSystem)
  const rows = sample(dice, distinct(CHATS), 30)
  const [file, index] = [write(rows), below(dice, rows.length)]
  const ids = await Promise.all(
    rows.toSpliced(index, 1).map(async (row) => (await model.encode(model.render(row))).ids),
  )
  const { batches } = collateAs(
    dice.pick(Object.keys(LAYOUTS)),
    shuffled(dice, ids).map((own) => ({ ids: own, mask: own.map(() => 1) })),
    model.padId,
  )
  return {
    at: { file, line: index + 1 },
    check: () => dice.expect(batches).toMatchSource(conversations(file), { tokenizer: model.tokenizer }),
  }
})

quiet('conversations reach the trainer', sound(chatTrial((row) => [row])))
quiet(
  'conversations that share a system message',
  sound(
    chatTrial((row) => [row], {
      others: CHATS.filter((row) => !hasSystem(row)).map(({ messages }) => ({ messages: [SYSTEM, ...messages] })),
    }),
  ),
)
quiet(
  'calls and their results reach the trainer',
  sound(chatTrial((row) => [row], { ...withTools, others: withTools.pool })),
)
quiet('documents reach the trainer', sound(textTrial((text) => [text])))
quiet('pairs reach the trainer', sound(pairTrial((pair) => pair)))
