import { describe, expect, test } from 'vitest'
import { batches, collate, dataset, loadTokenizer, promptCompletion, tokenize } from 'vitest-llm-data'
import { collect, DATA, failure, has, lastReport, SAMPLE } from '../support/index.ts'

const X = -100
const ANY = { order: 'any', strict: true } as const
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i))

/** A shared prompt of 30 tokens, a question of 6 and an answer of 4 to 6, and EOS. */
function example(n) {
  const prompt = [...many(30, (i) => 100 + i), ...many(6, (i) => 1000 + n * 20 + i)]
  const answer = [...many(4 + (n % 3), (i) => 1010 + n * 20 + i), 2]
  return { input_ids: [...prompt, ...answer], labels: [...prompt.map(() => X), ...answer] }
}
const REFERENCE = many(12, example)
const MIXED = [7, 2, 11, 0, 5, 9, 3, 1, 10, 6, 8, 4].map(example)
const inFours = (rows, make) => many(rows.length / 4, (i) => make(rows.slice(i * 4, i * 4 + 4)))
const changed = (row, at, id) => ({ input_ids: row.input_ids.with(at, id), labels: row.labels.with(at, id) })

function padded(rows, { left = false, mask = true } = {}) {
  const fill = (values, filler) => values.toSpliced(left ? 0 : 50, 0, ...many(50 - values.length, () => filler))
  return inFours(rows, (some) => ({
    input_ids: some.map((row) => fill(row.input_ids, 2)),
    labels: some.map((row) => fill(row.labels, X)),
    ...(mask && {
      attention_mask: some.map((row) =>
        fill(
          row.input_ids.map(() => 1),
          0,
        ),
      ),
    }),
  }))
}
const packed = (rows, { stated = true } = {}) =>
  inFours(rows, (some) => ({
    input_ids: [some.flatMap((row) => row.input_ids)],
    labels: [some.flatMap((row) => row.labels)],
    ...(stated && { position_ids: [some.flatMap((row) => [...row.input_ids.keys()])] }),
  }))

async function summaries(task, subject, reference: object = REFERENCE, options = {}) {
  await expect(subject).not.toMatchExamples(reference, { ...ANY, ...options })
  return lastReport(task).findings.map(({ summary }) => summary)
}

describe("order: 'any'", () => {
  test.for([
    ['rows', (rows) => rows],
    ['padded on the right', padded],
    ['padded on the left', (rows) => padded(rows, { left: true })],
    ['padded with EOS and no mask', (rows) => padded(rows, { mask: false })],
    ['packed', packed],
    ['packed with no positions', (rows) => packed(rows, { stated: false })],
  ] as const)('%s match when shuffled, and not with one id or one label changed', async ([, layout], { task }) => {
    await expect(layout(MIXED)).toMatchExamples(REFERENCE, { ...ANY, eosId: 2 })
    expect(lastReport(task).checked).toBe(12)
    const masked = { ...MIXED[5], labels: MIXED[5]!.labels.with(38, X) }
    for (const row of [changed(MIXED[5], 38, 7), masked])
      expect(await summaries(task, layout(MIXED.with(5, row)), REFERENCE, { eosId: 2 })).toContain(
        '1 sequence unlike the reference',
      )
  })

  test('an untrained last token that may be padding matches with and without it, on either side', async () => {
    const batch = {
      input_ids: [
        [50, 51, 2, 2],
        [40, 41, 2, 2],
      ],
      labels: [
        [X, 51, X, X],
        [X, 41, X, X],
      ],
    }
    const rows = [
      { input_ids: [40, 41], labels: [X, 41] },
      { input_ids: [50, 51, 2], labels: [X, 51, X], attention_mask: [1, 1, 1] },
    ]
    await expect(batch).toMatchExamples(rows, { ...ANY, eosId: 2 })
    await expect(rows).toMatchExamples(batch, { ...ANY, eosId: 2 })
  })

  test('the message has the nearest example, and those on one side only', async () => {
    const subject = [...MIXED.slice(2), changed(example(7), 38, 7), example(5), example(40)]
    expect(await failure(expect(subject).toMatchExamples(REFERENCE, ANY))).toMatchInlineSnapshot(`
      "expect(batches).toMatchExamples(reference)

      Expected: the ids and masks of the reference, in any order, less padding
      Measured: 4 of 14 sequences differ, 3 of them by being on one side only
      Read:     14 sequences from an array, against an array

      error example-mismatch: 1 sequence more often than in the reference
        at batch 11: the same as batch 5 of the reference
          ⟦trained⟧: … 1102 1103 1104 1105 ⟦→1110 1111 1112 1113 1114⟧ …
        Cause: More than one epoch was read, the loader draws with replacement, or its last batch is filled up.
        Fix:   Read one epoch, and split the data between workers.

      error example-mismatch: 1 sequence unlike the reference
        at batch 10, position 38: other ids than batch 7 of the reference
          here, ⟦trained⟧: … 1144 1145 ⟦1150 1151 →7 1153 1154 2⟧
          reference:       … 1144 1145 ⟦1150 1151 →1152 1153 1154 2⟧
        Cause: The two use another template, special tokens, mask or length limit; or packing cuts examples in two.
        Fix:   Mend the side that is wrong at the first difference. Where examples are meant to be cut, use toMatchSource.

      error example-mismatch: 1 sequence only in the subject
        at batch 12: with no counterpart
          ⟦trained⟧: … 1802 1803 1804 1805 ⟦→1810 1811 1812 1813 1814⟧ …
        Cause: The subject reads other rows too, the reference leaves some out, or packing cuts examples in two.
        Fix:   Give both the same files, split and filter. Where examples are meant to be cut, use toMatchSource.

      error example-mismatch: 1 sequence only in the reference
        at batch 2: in the reference
          ⟦trained⟧: … 1042 1043 1044 1045 ⟦→1050 1051 1052 1053 1054⟧ …
        Cause: The subject filters rows, splits some off, drops its last batch, or was read only in part.
        Fix:   Read a whole epoch without drop_last, and leave out of the reference what is meant to be left out."
    `)
  })

  test('each example counts as often as it comes', async ({ task }) => {
    const twice = [...REFERENCE, example(3)]
    await expect([example(3), ...MIXED]).toMatchExamples(twice, ANY)
    expect(await summaries(task, MIXED, twice)).toEqual(['1 sequence only in the reference'])
    expect(await summaries(task, [example(4), ...MIXED], twice)).toEqual([
      '1 sequence more often than in the reference',
      '1 sequence only in the reference',
    ])
  })

  test.for([
    ['an array', () => REFERENCE],
    ['an iterator', () => REFERENCE.values()],
  ] as const)('a row that was cut is set against its original in %s', async ([, reference], { task }) => {
    const cut = { input_ids: MIXED[4]!.input_ids.slice(0, 36), labels: MIXED[4]!.labels.slice(0, 36) }
    await summaries(task, MIXED.with(4, cut), reference())
    expect(lastReport(task).findings).toMatchObject([
      { count: 1, cases: [{ location: { batch: 4, position: 36 }, note: 'other ids than batch 5 of the reference' }] },
    ])
  })

  test('a reference that gives other examples when it is read again still fails', async ({ task }) => {
    let readings = 0
    const reference = () => [...REFERENCE, example(50 + readings++)]
    expect(await summaries(task, MIXED, reference)).toEqual(['1 sequence only in the reference'])
  })

  test.skipIf(!has.slow)('where more differ than are kept, each still counts once', async ({ task }) => {
    const row = (n, last) => ({ input_ids: [...many(1000, (i) => n * 1000 + i), last] })
    const [subject, reference] = [1, 2].map((last) => many(300, (n) => row(n, last)))
    expect(await summaries(task, subject.toReversed(), reference)).toEqual(['300 sequences unlike the reference'])
  })

  test('a label that is not its token differs, and without labels only ids count', async ({ task }) => {
    const stray = MIXED.with(0, { ...MIXED[0]!, labels: MIXED[0]!.labels.with(38, 7) })
    expect(await summaries(task, stray)).toEqual(['1 sequence unlike the reference'])
    expect(await summaries(task, REFERENCE, stray)).toEqual(['1 sequence unlike the reference'])
    await expect(MIXED.map(({ input_ids }) => ({ input_ids }))).toMatchExamples(REFERENCE, ANY)
    expect(lastReport(task).notes).toEqual(['One side has neither labels nor a loss mask, so only ids were compared.'])
  })

  test('pairs stay pairs', async ({ task }) => {
    const prepared = [40, 41].map((id) => ({ prompt_ids: [1, 30], chosen_ids: [id, 2], rejected_ids: [id + 10, 2] }))
    const batch = (...answers) => ({
      input_ids: answers.map((id) => [1, 30, id, 2]),
      completion_mask: answers.map(() => [0, 0, 1, 1]),
    })
    await expect(batch(41, 40, 51, 50)).toMatchExamples(prepared, ANY)
    expect(lastReport(task).measured).toBe('0 of 2 pairs differ')
    for (const wrong of [batch(41, 40, 50, 51), batch(51, 50, 41, 40)]) {
      expect(await summaries(task, wrong, prepared)).toEqual(['2 pairs unlike the reference'])
      await expect(wrong).not.toMatchExamples(prepared)
      expect(lastReport(task).findings[0].fix).not.toContain('order')
    }
  })

  test('no data and another order throw', async () => {
    expect(await failure(expect(MIXED).not.toMatchExamples(batches([]), ANY))).toContain('nothing to check')
    expect(await failure(expect(MIXED).not.toMatchExamples(MIXED, { order: 'none' as never }))).toContain("'any'")
  })

  test.skipIf(!has.shared)('real examples match in another order, and a lost one is named', async ({ task }) => {
    const file = `${DATA}/chat/self-instruct-seed.jsonl`
    const rows = dataset<Record<string, string>>(file).map((row) => ({
      prompt: `${row.instruction}\n`,
      completion: row.output,
    }))
    const made = tokenize(rows, { tokenizer: await loadTokenizer(`${SAMPLE}/tokenizer`), format: promptCompletion() })
    const all = await collect(made)
    const byLength = (some) =>
      collate(
        some.toSorted((a, b) => a.ids.length - b.ids.length),
        { padId: 0, side: 'left' },
      )
    await expect(byLength(all)).toMatchExamples(made, ANY)
    await summaries(task, byLength(all.toSpliced(41, 1)), made)
    expect(lastReport(task).findings).toMatchObject([{ count: 1, cases: [{ location: { line: 42 } }] }])
  })
})

test('without the option, the fix names it only where the order is all that differs', async ({ task }) => {
  await expect(padded(MIXED)).not.toMatchExamples(REFERENCE)
  expect(lastReport(task).findings).toMatchObject([{ fix: expect.stringContaining("{ order: 'any' }") }])
  for (const subject of [MIXED.slice(1), MIXED.with(0, example(2)), MIXED.with(0, changed(MIXED[0], 38, 7))]) {
    await expect(subject).not.toMatchExamples(REFERENCE)
    expect(lastReport(task).findings).toMatchObject([{ fix: expect.not.stringContaining('order:') }])
  }
})

test.for(['same', 'any'] as const)(
  'the same text in other tokens is told from other text, in %s order',
  async (order, { task }) => {
    const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
    const encoded = async (...pieces) => ({
      input_ids: (await Promise.all(pieces.map((piece) => tokenizer.encode(piece)))).flat(),
    })
    const text = 'When does the ferry leave for the island?'
    const reference = [await encoded(text)]
    const notes = async (row, options) => {
      await expect([row]).not.toMatchExamples(reference, { order, ...options })
      return lastReport(task).findings.map(({ summary, cases }) => `${summary}: ${cases[0].note}`)
    }
    const SAME =
      '1 sequence with the same text as the reference, in other tokens: same text, other tokens than batch 0 of the reference'
    const OTHER = '1 sequence unlike the reference: other ids than batch 0 of the reference'
    const inTwo = await encoded(text.slice(0, 17), text.slice(17))
    expect(await notes(inTwo, { tokenizer })).toEqual([SAME])
    expect(await notes(await encoded(...text.split('')), { tokenizer })).toEqual([SAME])
    expect(await notes(inTwo, {})).toEqual([OTHER])
    expect(await notes(await encoded(text.replace('ferry', 'train')), { tokenizer })).toEqual([OTHER])
    expect(await notes({ input_ids: [...inTwo.input_ids, 1e6] }, { tokenizer })).toEqual([OTHER])
  },
)
