// Training against validation, and a trainer against its reference, on rows of tokens.
import { corpus, shards } from 'vitest-llm-data'
import { bytesOf } from '../test/support/shards.ts'
import { modelFor } from './chat/models.ts'
import { CHATS, hasSystem, say } from './chat/rows.ts'
import { collateAs, encodeChat } from './chat/trainer.ts'
import { plant, quiet } from './harness.ts'
import { chunks } from './real-batches.ts'
import { twoParts } from './real-rows.ts'
import { below, documentsOf, ENGLISH, fileOf, KOREAN, lettersOf, rotate, sample, write } from './real-text.ts'
import { LOSSLESS, whole } from './real-tokenizers.ts'

const LAYOUTS = ['right', 'left', 'unattended', 'shifted', 'packed']
const shuffled = (dice, items) => sample(dice, items, items.length)
const asRows = (all) => all.map((input_ids) => ({ input_ids }))
const windows = (all, width) => asRows(chunks(all.flat(), width))
const stored = (all) => shards(write({ 'a.bin': bytesOf(all.flat()) }), { dtype: 'uint16' })

/** Two parts of a corpus, as text and as ids with EOS. */
async function encodedParts(dice, corpora?) {
  const tokenizer = await whole(rotate(dice, LOSSLESS))
  const texts = twoParts(dice, corpora)
  const encode = (some) =>
    Promise.all(some.map(async (text) => [...(await tokenizer.encode(text)), tokenizer.special.eos]))
  const [train, heldOut] = [await encode(texts.train), await encode(texts.heldOut)]
  return { tokenizer, texts, train, heldOut, longest: heldOut.reduce((a, b) => (b.length > a.length ? b : a)) }
}

/** The rule for chats that are apart: no two have the same 30 letters in a row, nor start with the same question. */
const DISTINCT = (() => {
  const taken = new Set()
  return CHATS.filter((row) => {
    if (hasSystem(row)) return false
    const runs = row.messages.flatMap(({ content }) => {
      const letters = lettersOf(content)
      return Array.from({ length: Math.max(1, letters.length - 29) }, (_, i) => letters.slice(i, i + 30))
    })
    return !runs.some((run) => taken.has(run)) && runs.every((run) => taken.add(run))
  })
})()

/** Chats in a real template. All of them, or every third, have one long system prompt. */
async function encodedChats(dice, count) {
  const model = await modelFor(dice.seed, ({ losesSystem }) => !losesSystem)
  const [system, every] = [say('system', sample(dice, documentsOf(ENGLISH[2]), 2).join('\n')), dice.pick([1, 3])]
  const rows = sample(dice, DISTINCT, count).map(({ messages }, i) => ({
    messages: i % every ? messages : [system, ...messages],
  }))
  const chats = await Promise.all(rows.map((row) => encodeChat(model, row)))
  return { model, chats, batch: (some, layout = dice.pick(LAYOUTS)) => collateAs(layout, some, model.padId) }
}

quiet('two parts of one corpus, as rows, windows and shards', async (dice) => {
  const { train, heldOut, texts, tokenizer } = await encodedParts(dice)
  await dice.expect(asRows(train)).toBeDisjointFrom(asRows(heldOut))
  await dice.expect(shuffled(dice, windows(train, 512))).toBeDisjointFrom(windows(heldOut, 400))
  await dice.expect(stored(train)).toBeDisjointFrom(stored(heldOut), { tokenizer })
  await dice.expect(stored(train)).toBeDisjointFrom(corpus(fileOf(texts.heldOut)), { tokenizer })
})

quiet('tokenized documents of which a fifth end in one notice', async (dice) => {
  const { train, heldOut, tokenizer } = await encodedParts(dice, ENGLISH.slice(0, 2))
  const notice = await tokenizer.encode(`\n\n${String(dice.pick(documentsOf(ENGLISH[2])))}`)
  const [one, other] = [train, heldOut].map((all) =>
    all.map((ids, i) => (i % 5 ? ids : ids.toSpliced(-1, 0, ...notice))),
  )
  await dice.expect(asRows(one)).toBeDisjointFrom(asRows(other))
  await dice.expect(stored(one)).toBeDisjointFrom(stored(other))
})

quiet('batches of chats that share a template and a long system prompt', async (dice) => {
  const { chats, batch, model } = await encodedChats(dice, 48)
  const heldOut = batch(chats.splice(0, dice.pick([1, 8]))).batches
  await dice.expect(batch(chats).batches).toBeDisjointFrom(heldOut)
  const wrapped = shuffled(
    dice,
    windows(
      chats.map(({ ids }) => ids),
      256,
    ),
  )
  await dice.expect(heldOut).toBeDisjointFrom(wrapped, { tokenizer: model.tokenizer })
})

plant('contamination', 'a validation chat in training batches of another layout', async (dice) => {
  const { chats, batch } = await encodedChats(dice, 48)
  const [heldOut, index] = [chats.splice(0, 8), below(dice, 40)]
  const train = batch(chats.with(index, dice.pick(heldOut)))
  return { check: () => dice.expect(train.batches).toBeDisjointFrom(batch(heldOut).batches), at: train.locate(index) }
})

plant('contamination', 'a validation document in shuffled windows of another width', async (dice) => {
  const { train, heldOut, longest } = await encodedParts(dice)
  const leaky = shuffled(dice, windows(train.with(below(dice, train.length), longest), 512))
  return { check: () => dice.expect(leaky).toBeDisjointFrom(windows(heldOut, 400)) }
})

plant('contamination', '60 tokens of a validation document in a shard', async (dice) => {
  const { train, heldOut, longest } = await encodedParts(dice, ENGLISH)
  const [index, from] = [below(dice, train.length), below(dice, longest.length - 61)]
  const leaky = train.with(index, train[index].toSpliced(10, 0, ...longest.slice(from, from + 60)))
  return { check: () => dice.expect(stored(leaky)).toBeDisjointFrom(stored(heldOut)) }
})

plant('contamination', 'a held-out text in shards', async (dice) => {
  const { train, heldOut, texts, tokenizer } = await encodedParts(dice, [...ENGLISH, ...KOREAN])
  const [index, file] = [below(dice, heldOut.length), fileOf(texts.heldOut)]
  const leaky = stored(shuffled(dice, [...train, heldOut[index]]))
  return {
    check: () => dice.expect(corpus(file)).toBeDisjointFrom(leaky, { tokenizer }),
    at: { file, line: index + 1 },
  }
})

/** Shuffled chats, of which `spoil` replaces one by any number, against the same chats in their own order. */
async function inAnyOrder(dice, spoil = async (chat, _model) => [chat]) {
  const { chats, batch, model } = await encodedChats(dice, 24)
  const [mixed, index] = [shuffled(dice, chats), below(dice, 24)]
  const given = await spoil(mixed[index], model)
  const subject = batch(mixed.toSpliced(index, 1, ...given), dice.pick(['right', 'left', 'packed']))
  const reference = batch(chats, 'right')
  const options = { order: 'any', tokenizer: model.tokenizer } as const
  return {
    check: () => dice.expect(subject.batches).toMatchExamples(reference.batches, options),
    inOrder: () => dice.expect(subject.batches).toMatchExamples(reference.batches),
    here: given.length > 0 ? subject.locate(index) : undefined,
    there: reference.locate(chats.indexOf(mixed[index])),
  }
}

quiet('the same chats in another order and layout', async (dice) => (await inAnyOrder(dice)).check())

plant('example-mismatch', 'the same chats in another order, without the option', async (dice) => {
  return { check: (await inAnyOrder(dice)).inOrder, mentions: "order: 'any'" }
})

plant('example-mismatch', 'a chat is lost among shuffled ones', async (dice) => {
  const { check, there } = await inAnyOrder(dice, async () => [])
  return { check, at: there, mentions: 'only in the reference' }
})

plant('example-mismatch', 'a chat comes twice among shuffled ones', async (dice) => {
  const { check, there } = await inAnyOrder(dice, async (chat) => [chat, chat])
  return { check, mentions: `the same as batch ${there.batch}, row ${there.row} of` }
})

plant('example-mismatch', 'a shuffled chat is cut, and is set against its original', async (dice) => {
  const { check, here, there } = await inAnyOrder(dice, async ({ ids, mask, answers }) => {
    const end = Math.min(answers[0].start + 1, ids.length - 1)
    return [{ ids: ids.slice(0, end), mask: mask.slice(0, end) }]
  })
  return { check, at: here, mentions: `other ids than batch ${there.batch}, row ${there.row} of` }
})

plant('example-mismatch', 'a word of a shuffled chat is encoded letter by letter', async (dice) => {
  const { check, here } = await inAnyOrder(dice, async ({ ids, mask }, { tokenizer }) => {
    const vocabulary = new Map(Array.from({ length: 32_000 }, (_, id) => [tokenizer.idToToken(id), id]))
    const at = ids.findLastIndex((id) => /^[Ġ▁]?[a-z]{2,}$/.test(tokenizer.idToToken(id)))
    const letters = Array.from(tokenizer.idToToken(ids[at]), (letter) => vocabulary.get(letter))
    return [{ ids: ids.toSpliced(at, 1, ...letters), mask: mask.toSpliced(at, 1, ...letters.map(() => mask[at])) }]
  })
  return { check, at: here, mentions: 'same text, other tokens' }
})
