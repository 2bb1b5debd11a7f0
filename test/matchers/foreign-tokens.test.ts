import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { batches, loadTokenizer, pack, shards } from 'vitest-llm-data'
import {
  codesOf,
  DATA,
  editedTokenizer,
  errorCodesOf,
  failure,
  folderWith,
  has,
  jsonLines,
  lastReport,
  python,
  SAMPLE,
} from '../support/index.ts'
import { bytesOf, datatrove, megatron } from '../support/shards.ts'

const [PAD, EOS, BOS] = [0, 1, 1400]
function addBos(definition, config) {
  const [start, text] = [{ SpecialToken: { id: '<s>', type_id: 0 } }, { Sequence: { id: 'A', type_id: 0 } }]
  const special_tokens = { '<s>': { id: '<s>', ids: [BOS], tokens: ['<s>'] } }
  definition.added_tokens.push({ ...definition.added_tokens[0], id: BOS, content: '<s>' })
  definition.post_processor = { type: 'TemplateProcessing', single: [start, text], pair: [text], special_tokens }
  config.bos_token = '<s>'
}
const withClass = editedTokenizer((definition, config) => {
  definition.normalizer = { type: 'Replace', pattern: { String: 'e' }, content: 'a' }
  config.tokenizer_class = 'GPT2Tokenizer'
})
const [tokenizer, withBos, uncased] = await Promise.all([
  loadTokenizer(`${SAMPLE}/tokenizer`),
  loadTokenizer(editedTokenizer(addBos)),
  loadTokenizer(`${SAMPLE}/uncased`),
])

const textsIn = (name) =>
  readFileSync(`${SAMPLE}/${name}.jsonl`, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).text as string)
const texts = [...textsIn('en'), ...textsIn('ko')]
const encode = (some, by = tokenizer) => Promise.all(some.map((text) => by.encode(text)))
const ended = (lists) => lists.map((ids) => [...ids, EOS])
const own = ended(await encode(texts))
const other = ended(await encode(texts, uncased)).map((ids) => ids.filter((id, i) => id > EOS || i === ids.length - 1))
const groups = (items, size) =>
  Array.from({ length: Math.floor(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size))
const windows = (documents, width = 64) => ({ input_ids: groups(documents.flat(), width) })
const padded = (rows, width = 256) => ({
  input_ids: rows.map((ids) => [...ids, ...Array(width - ids.length).fill(PAD)]),
})
const repeated = (documents, times) => Array.from({ length: times }, () => documents).flat()

describe('foreign-tokens', () => {
  test('one shard of several is named, also where other threads have read them', async ({ task }) => {
    const data = shards(folderWith({ ...megatron('a', own), ...megatron('b', other), ...megatron('c', own) }))
    const message = await failure(expect(data).toHaveSoundShards({ tokenizer }))
    expect(message).toMatchInlineSnapshot(`
      "expect(shards).toHaveSoundShards()

      Expected: shards that agree with their index, with ids from 0 to 1,399, and the id 1 between documents
      Measured: 4,652 tokens in 126 documents
      Read:     3 shards of uint16 from <tmp>
      Note:     For foreign-tokens, 4,490 of 4,652 ids were drawn at random from each of 3 files, decoded, and encoded again.

      error foreign-tokens: ids that this tokenizer would not have given, in 1 of 3 files
        at <tmp>/b.bin, row 17, position 2: 29% of 1,392 sampled ids split a word in another way, and up to 3% may
          Decodes to: ". can �\\\\�Joutaverh��.�Юout�+h youpqu#h\\rq\\u0012 �$ll겧q\\u001efore��은� two more c� o "…
          Has here:   353 "Ġíķ"
          Would give: 222 "Ġ", 173 "ï", 125 "¿", 123 "½"
        Cause: The ids were made with another tokenizer or another version of this one, or were changed since, as by an offset or a wrong dtype.
        Fix:   Tokenize again with this tokenizer, or give the one that made the ids. Clear any cache of tokenized data.
               If they are split at random on purpose, as by BPE dropout, allow: ['foreign-tokens']."
    `)
    expect(await failure(expect(data).toHaveSoundShards({ tokenizer, workers: 2 }))).toBe(message)
    await expect(data).not.toHaveSoundShards({ tokenizer, redact: true })
    expect(JSON.stringify(lastReport(task))).not.toContain('evidence')
  })

  test('the sample is bounded, and reaches the end of a long shard', async ({ task }) => {
    const ids = [...repeated(own, 200), ...repeated(other, 200)].flat()
    const data = shards(folderWith({ 'a.bin': bytesOf(ids) }), { dtype: 'uint16' })
    await expect(data).not.toHaveSoundShards({ tokenizer })
    const { findings, notes } = lastReport(task)
    expect(findings[0].cases[0].location.position).toBeGreaterThanOrEqual(own.flat().length * 200)
    const [judged, seen] = notes[0].match(/\d[\d,]*/g).map((figure) => Number(figure.replaceAll(',', '')))
    expect(seen).toBe(ids.length)
    expect(judged).toBeLessThanOrEqual(8192)
  })

  test('of many files less is read, and the odd one is still named', async ({ task }) => {
    const files = Array.from({ length: 70 }, (_, i) => [`${i}.bin`, bytesOf((i === 41 ? other : own).flat())])
    await expect(shards(folderWith(Object.fromEntries(files)), { dtype: 'uint16' })).not.toHaveSoundShards({
      tokenizer,
    })
    const { findings, notes } = lastReport(task)
    expect(findings).toMatchObject([{ count: 1, cases: [{ location: { file: expect.stringMatching(/41\.bin$/) } }] }])
    expect(Number(/[\d,]{3,}/.exec(notes[0])![0].replace(',', ''))).toBeLessThan(69 * 512 + 2048)
  })

  test('files that are each too small are judged together', async ({ task }) => {
    const files = other.map((ids, i) => [`${i}.jsonl`, jsonLines([{ input_ids: ids.slice(0, 24) }])])
    await expect(batches(folderWith(Object.fromEntries(files)))).not.toHaveTokenIdsInRange({ tokenizer })
    expect(codesOf(task)).toEqual({ 'foreign-tokens': 1 })
  })

  test('an object is judged by its own functions, also one that refuses half a character', async ({ task }) => {
    const strict = {
      vocabularySize: 1400,
      encode: (text) => tokenizer.encode(text),
      async decode(ids) {
        const text = await tokenizer.decode(ids)
        if (text.includes('\uFFFD')) throw new Error('Not UTF-8.')
        return text
      },
    }
    await expect(windows(own)).toHaveTokenIdsInRange({ tokenizer: strict })
    const lenient = { ...strict, decode: (ids) => tokenizer.decode(ids) }
    await expect(windows(other)).not.toHaveTokenIdsInRange({ tokenizer: lenient })
    expect(errorCodesOf(task)).toEqual(['foreign-tokens'])
  })

  test('a tokenizer that splits at random is not judged, and a note says so', async ({ task }) => {
    const random = await loadTokenizer(editedTokenizer(({ model }) => (model.dropout = 0.5)))
    await expect(windows([(await encode(texts, random)).flat()], 128)).toHaveTokenIdsInRange({ tokenizer: random })
    expect(lastReport(task).notes).toEqual([expect.stringContaining('foreign-tokens was not judged')])
  })

  const words = texts.join(' ').split(/(?<= )/)
  const markup = words.flatMap((word) => ['<|turn|>', 'user', '\n', word, '\n', '\n'])
  test.for([
    ['windows that cut words and characters', async () => windows(own, 7)],
    ['padding', async () => padded(own)],
    ['words that were encoded apart, each with the space after it', async () => windows(await encode(words))],
    ['markup and short messages that were encoded apart', async () => windows(await encode(markup.slice(0, 900)))],
  ])('quiet: %s', async ([, make], { task }) => {
    await expect(await make()).toHaveTokenIdsInRange({ tokenizer, strict: true })
    expect(lastReport(task).notes[0]).toMatch(/^For foreign-tokens, [\d,]{3,} of/)
  })

  test('quiet: WordPiece, with unknown tokens', async () => {
    const ids = await encode(texts, uncased)
    await expect(windows([...ids, await uncased.encode('a ☃ b')], 9)).toHaveTokenIdsInRange({ tokenizer: uncased })
  })

  test('ids that the vocabulary lacks have only their own code', async ({ task }) => {
    const spoilt = own.map((ids) => ids.map((id, i) => (i % 7 === 3 ? [5000, -100, 0.5][i % 3] : id)))
    await expect(windows(spoilt)).not.toHaveTokenIdsInRange({ tokenizer })
    expect(errorCodesOf(task)).toEqual(['id-out-of-range'])
  })

  test("ids of the tokenizer's class are its own, and without that class they are not", async ({ task }) => {
    const [ofClass, ofFile] = await Promise.all([
      loadTokenizer(withClass),
      loadTokenizer(`${withClass}/tokenizer.json`),
    ])
    await expect(windows(own)).toHaveTokenIdsInRange({ tokenizer: ofClass })
    await expect(windows(own)).not.toHaveTokenIdsInRange({ tokenizer: { ...ofFile } })
    expect(errorCodesOf(task)).toEqual(['foreign-tokens'])
  })

  test.skipIf(!has.slow)('what transformers encodes passes, and fails under another tokenizer', async ({ task }) => {
    const [gpt2, mistral] = [`${DATA}/tokenizers/gpt2`, `${DATA}/tokenizers/mistral-v0.1`]
    const [byClass, byMistral] = await python(
      `from transformers import AutoTokenizer
result = [AutoTokenizer.from_pretrained(folder)(data['texts'])['input_ids'] for folder in data['folders']]`,
      { texts, folders: [withClass, mistral] },
    )
    await expect(windows(byClass)).toHaveTokenIdsInRange({ tokenizer: await loadTokenizer(withClass) })
    const rows = byMistral.map((input_ids) => ({ input_ids: [...input_ids, 2] }))
    const ofMistral = { tokenizer: await loadTokenizer(mistral), strict: true }
    await expect(rows).toHaveTokenIdsInRange(ofMistral)
    await expect(rows.with(3, { input_ids: rows[3].input_ids.slice(1) })).not.toHaveTokenIdsInRange(ofMistral)
    expect(codesOf(task)).toEqual({ 'bos-missing': 1 })
    await expect(rows).not.toHaveTokenIdsInRange({ tokenizer: await loadTokenizer(gpt2) })
    expect(errorCodesOf(task)).toEqual(['foreign-tokens'])
  })
})

describe('bos-missing', () => {
  const opened = own.map((ids) => [BOS, ...ids])
  const mixed = opened.with(5, own[5])
  const stated = (pieces) => ({ input_ids: [pieces.flat()], position_ids: [pieces.flatMap((ids) => [...ids.keys()])] })
  const before = opened.slice(0, 5).flat().length

  test('where only some documents lack it, the error has their places', async () => {
    expect(await failure(expect(padded(mixed)).toHaveTokenIdsInRange({ tokenizer: withBos }))).toMatchInlineSnapshot(`
      "expect(batches).toHaveTokenIdsInRange()

      Expected: ids and labels from 0 to 1,400, as the tokenizer gives them
      Measured: 0 of 42 rows with an id outside that
      Read:     42 rows in 1 batch from an object
      Note:     For foreign-tokens, 1,549 of 1,632 ids were drawn at random, decoded, and encoded again.

      error bos-missing: 1 document without the BOS 1400 that the tokenizer adds, and 41 with it
        at batch 0, row 5, position 0
          Starts with: 575 271 1059 697 …
        Cause: Parts of the data were encoded with different settings, or long texts were cut from the left.
        Fix:   Encode all with the same add_special_tokens, and keep the BOS when cutting."
    `)
  })

  test.for([
    ['windows', () => windows(mixed, 512), { row: Math.floor(before / 512), position: before % 512 }],
    ['stated documents', () => stated(mixed), { row: 0, position: before }],
  ])('in %s', async ([, make, location], { task }) => {
    await expect(make()).not.toHaveTokenIdsInRange({ tokenizer: withBos })
    expect(lastReport(task).findings).toMatchObject([{ code: 'bos-missing', count: 1, cases: [{ location }] }])
  })

  test.for([
    ['an index', (ids) => datatrove('a', ids), { row: 5, position: 0 }],
    ['bare ids', (ids) => ({ 'a.bin': bytesOf(ids.flat()) }), { position: before }],
  ])('in shards with %s', async ([, files, location], { task }) => {
    const data = (documents) => shards(folderWith(files(documents)), { dtype: 'uint16' })
    await expect(data(opened)).toHaveSoundShards({ tokenizer: withBos, strict: true })
    await expect(data(mixed)).not.toHaveSoundShards({ tokenizer: withBos })
    expect(lastReport(task).findings).toMatchObject([{ code: 'bos-missing', count: 1, cases: [{ location }] }])
  })

  test('where all lack it, it is a warning, but not in what pack makes', async ({ task }) => {
    for (const batch of [padded(own), windows(own, 512)]) {
      await expect(batch).toHaveTokenIdsInRange({ tokenizer: withBos })
      expect(lastReport(task).findings).toMatchObject([{ code: 'bos-missing', severity: 'warning' }])
    }
    const options = { tokenizer: withBos }
    await expect(pack(texts, { ...options, sequenceLength: 256 })).toHaveTokenIdsInRange({ ...options, strict: true })
  })

  const chats = async (header) =>
    groups(ended(await encode(texts.map((text, i) => header(i) + text.slice(0, 60)))), 3).map((turns) => [
      BOS,
      ...turns.flat(),
    ])
  const cut = opened.flatMap((ids) => (ids.length > 40 ? [ids.slice(0, 40), ids.slice(40)] : [ids]))
  test.for([
    ['windows that start inside a document', async () => windows(opened)],
    ['long documents that go on in another row', async () => cut.map((input_ids) => ({ input_ids }))],
    ['or in another stated document', async () => stated(cut)],
    ['a BOS before each window', async () => ({ input_ids: windows(own).input_ids.map((ids) => [BOS, ...ids]) })],
    ['chats, one to a row, whose turns end in EOS', async () => padded(await chats(() => ''))],
    ['chats in windows', async () => windows(await chats((i) => (i % 2 ? '\n<|assistant|>\n' : '[INST] ')), 256)],
    ['with headers of their own', async () => windows(await chats((i) => (i % 2 ? 'Bot says ' : '질문: ')), 256)],
  ])('quiet: %s', async ([, make]) => {
    await expect(await make()).toHaveTokenIdsInRange({ tokenizer: withBos, strict: true })
  })

  test('quiet: a BOS that is also EOS, and one that the tokenizer does not add', async () => {
    for (const each of [await loadTokenizer(withBos, { eos: BOS }), await loadTokenizer(tokenizer, { bos: 5 })])
      await expect(padded(own)).toHaveTokenIdsInRange({ tokenizer: each, strict: true })
  })
})
