import { resolve } from 'node:path'
import { describe, expect, test } from 'vitest'
import {
  batches,
  collate,
  corpus,
  dataset,
  loadTokenizer,
  pack,
  promptCompletion,
  pythonLoader,
  shards,
  tokenize,
} from 'vitest-llm-data'
import { seededRandom } from '../../src/core/random.ts'
import {
  codesOf,
  collect,
  DATA,
  failure,
  fileWith,
  folderWith,
  has,
  jsonLines,
  lastReport,
  PYTHON,
  SAMPLE,
} from '../support/index.ts'
import { bytesOf, megatron } from '../support/shards.ts'

const EOS = 2
const STRICT = { strict: true }
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i))
const chunks = (items, size) => many(Math.ceil(items.length / size), (i) => items.slice(i * size, (i + 1) * size))

/** Made-up ids, which differ for each seed. */
function ids(seed, length) {
  const random = seededRandom(seed)
  return many(length, () => 10 + Math.floor(random() * 50_000))
}
const documents = (from, count) => many(count, (i) => [...ids(from + i, 60 + ((i * 37) % 150)), EOS])
const [TRAIN, HELD_OUT] = [documents(100, 60), documents(900, 10)]

const SYSTEM = ids(1, 200)
/** All questions start alike, and a third of the answers are the same. */
const chat = (n, system = SYSTEM) => [
  3,
  ...system,
  4,
  5,
  6,
  7,
  ...ids(n, 12),
  8,
  9,
  ...ids(n % 3 ? n + 5000 : 2, 6),
  EOS,
]

const rows = (all) => all.map((input_ids) => ({ input_ids }))
const padded =
  ({ left, mask }) =>
  (all) =>
    chunks(all, 4).map((some) => {
      const width = Math.max(...some.map(({ length }) => length))
      const fill = (values) => values.toSpliced(left ? 0 : width, 0, ...many(width - values.length, () => 0))
      return { input_ids: some.map(fill), ...(mask && { attention_mask: some.map((row) => fill(row.map(() => 1))) }) }
    })
const packed = (all) =>
  chunks(all, 5).map((some) => ({ input_ids: [some.flat()], position_ids: [some.flatMap((row) => [...row.keys()])] }))
const windows = (width) => (all) => rows(chunks(all.flat(), width))
function shifted(all) {
  const cut = chunks(all.flat(), 100).map((x, i) => ({ x, y: all.flat().slice(i * 100 + 1, i * 100 + 101) }))
  return cut.filter(({ y }) => y.length === 100)
}
const stored = (all) => shards(fileWith('a.bin', bytesOf(all.flat())), { dtype: 'uint16' })

const LAYOUTS = {
  rows,
  'padded on the right': padded({ left: false, mask: true }),
  'padded on the left, with no mask': padded({ left: true, mask: false }),
  packed,
  windows: windows(128),
  'other windows, in reverse': (all) => windows(170)(all).toReversed(),
  shifted,
  shards: stored,
}

/** The worst code, if any, which must be the same whichever side is the subject. */
async function codes(task, one, other, options = {}) {
  async function worst(subject, against) {
    await expect(subject).toBeDisjointFrom(against, { ...options, warn: ['contamination', 'short-overlap'] })
    return Object.keys(codesOf(task)).slice(0, 1)
  }
  const found = await worst(other, one)
  expect(await worst(one, other)).toEqual(found)
  return found
}

describe.for(Object.entries(LAYOUTS))('training data as %s', ([, layout]) => {
  const heldOutAs = [LAYOUTS['padded on the left, with no mask'], windows(150)]

  test('is apart from other documents, and not from one of its own or a run of one', async ({ task }) => {
    const run = [...TRAIN[20].slice(0, 30), ...HELD_OUT[3].slice(20, 130), EOS]
    for (const other of heldOutAs) {
      expect(await codes(task, layout(TRAIN.slice(0, 30)), other(HELD_OUT))).toEqual([])
      for (const leak of [HELD_OUT[3], run])
        expect(await codes(task, layout(TRAIN.slice(0, 30).with(20, leak)), other(HELD_OUT))).toEqual(['contamination'])
    }
  })

  test('may share a long system prompt, but not a short chat behind it', async ({ task }) => {
    const [train, heldOut] = [many(15, (n) => chat(n + 10)), many(6, (n) => chat(n + 700))]
    for (const other of heldOutAs) {
      expect(await codes(task, layout(train), other(heldOut))).toEqual([])
      // Two, because shuffled windows hide a chat that they cut near its few own tokens.
      const leaky = train.with(9, heldOut[1]).with(10, heldOut[2])
      expect(await codes(task, layout(leaky), other(heldOut))).toEqual(['contamination'])
    }
  })
})

test('the message names both rows, and redact hides the ids', async () => {
  const file = (name, all) =>
    dataset(fileWith(name, jsonLines(rows(all).map((row, i) => ({ ...row, name: `${name}${i}` })))))
  const train = file('train.jsonl', TRAIN.with(2, HELD_OUT[1]).with(7, [...ids(5, 9), ...HELD_OUT[3].slice(40)]))
  const heldOut = file('test.jsonl', HELD_OUT)
  expect(await failure(expect(train).toBeDisjointFrom(heldOut))).toMatchInlineSnapshot(`
    "expect(rows).toBeDisjointFrom(other)

    Expected: no sequence shares its tokens, or a run of 50 tokens, with the other side
    Measured: shared tokens in 2 of 60 sequences (3.33%)
    Read:     60 sequences from <tmp>/train.jsonl, against 10 sequences from <tmp>/test.jsonl

    error contamination: 2 sequences with tokens that the other side has too
      at <tmp>/train.jsonl:3, position 0: the same 97 tokens as <tmp>/test.jsonl:2, position 0 of the other side
        shared: 10753 7684 5731 8046 42067 14172 35614 19713 26729 21133 9489 11311 …
      at <tmp>/train.jsonl:8, position 9: shares a run with <tmp>/test.jsonl:4, position 40 of the other side
        shared: 49153 33379 21306 14296 33651 18427 4158 23203 5141 9767 19400 1475 …
      Cause: The split was made before duplicates were removed, or both sides draw on one source. Scores on such rows measure memory.
      Fix:   Remove duplicates, then split by document, and only then tokenize and pack. If the shared tokens are only boilerplate, raise ngram."
  `)
  expect(await failure(expect(train).toBeDisjointFrom(heldOut, { redact: true }))).not.toContain(`${HELD_OUT[1][0]}`)
})

test('a system prompt is a template also where one held-out row has it', async ({ task }) => {
  const train = many(30, (n) => chat(n + 10, n % 3 ? [] : SYSTEM))
  expect(await codes(task, rows(train), { input_ids: [chat(700)] })).toEqual([])
})

test('what a few rows share is a warning, and what one does an error', async ({ task }) => {
  const footer = (all, count) => rows(all.map((row, i) => (i < count ? [...row, ...ids(3, 70)] : row)))
  expect(await codes(task, footer(TRAIN, 1), footer(HELD_OUT, 1))).toEqual(['contamination'])
  expect(await codes(task, footer(TRAIN, 4), footer(HELD_OUT, 1))).toEqual(['template-overlap'])
  expect(await codes(task, footer(TRAIN, 6), footer(HELD_OUT, 1))).toEqual([])
})

test('copies do not make a leak a template', async ({ task }) => {
  const often = TRAIN.flatMap((row, i) => (i % 2 ? [row] : [row, HELD_OUT[3]]))
  await expect(rows(often)).not.toBeDisjointFrom(rows(HELD_OUT))
  expect(codesOf(task)).toEqual({ contamination: 30 })
  expect(await codes(task, windows(128)(often).toReversed(), rows(HELD_OUT))).toEqual(['contamination'])
  const quoting = rows([...TRAIN, ...many(20, () => [...TRAIN[0], ...HELD_OUT[3].slice(20, 90)])])
  await expect(quoting).not.toBeDisjointFrom(rows(HELD_OUT))
  expect(codesOf(task)).toEqual({ contamination: 20 })
})

test('windows that overlap many times are found in each other', async ({ task }) => {
  const stream = TRAIN.flat().slice(0, 3000)
  const sliding = (from, to) => rows(many((to - from) / 10, (i) => stream.slice(from + i * 10, from + i * 10 + 128)))
  expect(await codes(task, sliding(0, 2800), sliding(1003, 1403))).toEqual(['contamination'])
})

test('a short document counts between delimiters, and a tiny one is a warning', async ({ task }) => {
  const [short, tiny] = [12, 4].map((length) => [...ids(length, length), EOS])
  const heldOut = HELD_OUT.toSpliced(4, 0, short, tiny)
  const inside = [...ids(6, 30), ...short.slice(0, -1), ...ids(7, 30), EOS]
  for (const [one, other, options] of [
    [windows(128), rows],
    [rows, windows(128)],
    [stored, stored, { eosId: EOS }],
  ] as const) {
    expect(await codes(task, one(TRAIN.with(9, short)), other(heldOut), options)).toEqual(['contamination'])
    expect(await codes(task, one(TRAIN.with(9, tiny)), other(heldOut), options)).toEqual(['short-overlap'])
    expect(await codes(task, one(TRAIN.with(9, inside)), other(heldOut), options)).toEqual([])
  }
})

test('an EOS that ends turns does not make documents of them', async ({ task }) => {
  const turns = (n) => [3, ...ids(1, 20), EOS, 4, ...ids(n, 30), EOS, 4, ...ids(2, 10), EOS, 4]
  const [train, heldOut] = [many(30, (n) => turns(n + 10)), many(6, (n) => turns(n + 700))]
  expect(await codes(task, windows(128)(train), windows(100)(heldOut), { eosId: EOS })).toEqual([])
})

test('shards are read to their ends, with their index', async ({ task }) => {
  const short = ids(8, 12)
  const write = (all) => shards(folderWith(megatron('a', all)))
  await expect(write([...TRAIN, short])).not.toBeDisjointFrom(write([HELD_OUT[0], short, HELD_OUT[1]]))
  expect(lastReport(task).findings).toMatchObject([{ cases: [{ location: { position: TRAIN.flat().length } }] }])
})

test('ngram sets the run, and one id over and over is none', async ({ task }) => {
  const train = rows(TRAIN.with(9, [...ids(6, 30), ...HELD_OUT[3].slice(20, 50), ...ids(7, 30)]))
  expect(await codes(task, train, rows(HELD_OUT))).toEqual([])
  expect(await codes(task, train, rows(HELD_OUT), { ngram: 30 })).toEqual(['contamination'])
  const ruled = (all) => rows(all.with(1, all[1].toSpliced(20, 0, ...many(80, () => 77))))
  expect(await codes(task, ruled(TRAIN), ruled(HELD_OUT))).toEqual([])
})

test('ids are found under other names, in pairs, and beside text', async ({ task }) => {
  const leaky = TRAIN.with(2, HELD_OUT[1])
  const named = (all) => all.map((mine, i) => ({ mine, text: `Row ${mine[0]} ${'x'.repeat(300 + i)}` }))
  expect(await codes(task, named(leaky), named(HELD_OUT), { by: 'mine' })).toEqual(['contamination'])
  const declared = (all) => batches(named(all), { fields: { ids: 'mine' } })
  expect(await codes(task, declared(leaky), declared(HELD_OUT))).toEqual(['contamination'])
  expect(lastReport(task).notes).toEqual([expect.stringContaining('compared by their token ids')])
  const pairs = (all) =>
    all.map((row) => ({ prompt_ids: row.slice(0, 20), chosen_ids: row.slice(20), rejected_ids: [5, EOS] }))
  expect(await codes(task, pairs(TRAIN), pairs(HELD_OUT))).toEqual([])
  expect(await codes(task, pairs(leaky), pairs(HELD_OUT))).toEqual(['contamination'])
  const asked = (question) => [{ question, ids: [1, 2, 3] }]
  expect(await codes(task, asked('Who built the bridge?'), asked('Who sold the ferry?'))).toEqual([])
})

test('groups count the rows of tokens', async ({ task }) => {
  const train = rows(TRAIN.with(2, HELD_OUT[1])).map((row, i) => ({ ...row, source: i < 40 ? 'web' : 'books' }))
  await expect(train).not.toBeDisjointFrom(rows(HELD_OUT), { groupBy: 'source' })
  expect(lastReport(task).groups.groups.map(({ figures }) => figures)).toEqual([
    { rows: 40, contamination: 1 },
    { rows: 20 },
  ])
})

test.for([
  [rows(TRAIN), ['some text'], {}, 'the subject holds token ids, and the other side text'],
  [[{ question: 'Why?' }], [{ input_ids: [5, 6, 7, 8], name: 'a' }], {}, 'the other side holds token ids'],
  [rows(TRAIN), rows(HELD_OUT), { unit: 'word' }, 'unit is for text'],
  [rows(TRAIN), rows([[0, 0, 0, 0]]), {}, 'no token but padding'],
  [[{ chosen_input_ids: [5, 6], name: 'a' }], rows(HELD_OUT), {}, 'No field of this batch holds token ids'],
] as const)('what cannot be judged throws: %$', async ([subject, other, options, message]) => {
  expect(await failure(expect(subject).not.toBeDisjointFrom(other, options))).toContain(message)
})

describe('with a tokenizer', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const asked = [
    { prompt: 'When does the first ferry leave for the island?', completion: ' At seven, unless it is windy.' },
    { prompt: 'How long should green tea be left to brew?', completion: ' Two minutes.' },
    { prompt: 'Which tree keeps its leaves through the winter?', completion: ' The holly does.' },
  ]
  const examples = (some, own = tokenizer) => tokenize(some, { tokenizer: own, format: promptCompletion() })

  test('examples are found in batches, and shown as text', async ({ task }) => {
    expect(await codes(task, collate(examples(asked.slice(1))), examples(asked.slice(0, 1)))).toEqual([])
    expect(await codes(task, collate(examples(asked), { side: 'left' }), examples([asked[1]]))).toEqual([
      'contamination',
    ])
    expect(lastReport(task).findings[0].cases).toMatchObject([
      {
        location: { batch: 0, row: 1 },
        evidence: { shared: '"How long should green tea be left to brew? Two minutes."' },
      },
    ])
  })

  test('one side may be text', async ({ task }) => {
    const train = rows((await collect(examples(asked.slice(0, 2)))).map((each) => each.ids))
    const question = (i) => [{ question: asked[i]!.prompt.toUpperCase() }]
    expect(await codes(task, train, question(2), { tokenizer, by: 'question' })).toEqual([])
    expect(await codes(task, train, question(1), { tokenizer, by: 'question' })).toEqual(['contamination'])
    expect(await failure(expect(rows([[5, 1e6]])).toBeDisjointFrom(question(1), { tokenizer }))).toContain(
      'not in the vocabulary',
    )
  })

  test.skipIf(!has.shared || !has.slow)('examples of two tokenizers are compared as text', async ({ task }) => {
    const other = await loadTokenizer(`${DATA}/tokenizers/mistral-v0.1`)
    expect(await codes(task, examples(asked), examples([asked[1]], other))).toEqual(['contamination'])
  })

  test.skipIf(!has.shared)('real documents are apart in windows, and a leak names its line', async ({ task }) => {
    const texts = await collect(corpus(`${DATA}/text/en/c4-sample.jsonl.gz`).take(60))
    const cut = (some, sequenceLength) =>
      pack(corpus(fileWith('a.jsonl', jsonLines(some.map((text) => ({ text }))))), { tokenizer, sequenceLength })
    const heldOut = cut(texts.slice(50), 200)
    await expect(cut(texts.slice(0, 50), 256)).toBeDisjointFrom(heldOut, STRICT)
    await expect(cut(texts.slice(0, 50).with(20, texts[53]!), 256)).not.toBeDisjointFrom(heldOut)
    expect(lastReport(task).findings[0].cases[0]).toMatchObject({
      location: { line: 21 },
      note: expect.stringContaining('a.jsonl:4,'),
    })
  })
})

test.skipIf(!has.python)('two Python loaders are compared', async ({ task }) => {
  const file = fileWith('data.py', 'def make(batches):\n    return batches\n')
  const loader = (all) => pythonLoader(`${file}:make`, { python: resolve(PYTHON), args: { batches: packed(all) } })
  await expect(loader(TRAIN.slice(0, 20).with(7, HELD_OUT[1]))).not.toBeDisjointFrom(loader(HELD_OUT))
  expect(lastReport(task).findings).toMatchObject([{ count: 1, cases: [{ location: { batch: 1, row: 0 } }] }])
})
