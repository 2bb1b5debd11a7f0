import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { conversations, corpus, dataset, defineCheck, loadTokenizer, pack } from 'vitest-llm-data'
import { codesOf, failure, fileWith, jsonLines, lastReport, SAMPLE } from '../support/index.ts'

const ADVICE = { cause: 'A draft was exported.', fix: 'Finish it.' }
const ruleOf = (visit, fault = {}) =>
  defineCheck({ name: 'no drafts', faults: { draft: { ...ADVICE, ...fault } }, visit })
const flagDrafts = (row, flag) => row.text.includes('TODO') && flag('draft')
const noDrafts = ruleOf(flagDrafts)

/** Of 100 rows, those on the lines 10, 20 and so on are drafts. */
const rows = Array.from({ length: 100 }, (_, i) => ({
  text: i % 10 === 9 ? `TODO SECRET ${i}` : `Row ${i}`,
  half: i < 30,
}))
const drafts = dataset(fileWith('rows.jsonl', jsonLines(rows)))

test('it passes on sound real data, and names the lines of the rows that are flagged', async ({ task }) => {
  await expect(dataset(`${SAMPLE}/en.jsonl`)).toPassCheck(noDrafts)
  await expect(drafts).not.toPassCheck(noDrafts)
  const { check, findings } = lastReport(task)
  expect([check, findings]).toMatchObject(['no drafts', [{ code: 'draft', severity: 'error', count: 10, ...ADVICE }]])
  expect(findings[0].cases.map(({ location }) => location.line)).toEqual([10, 20, 30])
})

test('a row counts once, however often it is flagged, and a slow detail is made only for the cases', async ({
  task,
}) => {
  let made = 0
  const twice = ruleOf((_, flag) => [1, 2].forEach(() => flag('draft', () => `${made++}`)))
  await expect(drafts).not.toPassCheck(twice)
  expect([codesOf(task), made]).toEqual([{ draft: 100 }, 3])
})

describe('the options of every matcher take its codes', () => {
  test('allow, warn and tolerate', async ({ task }) => {
    await expect(drafts).toPassCheck(noDrafts, { allow: ['draft'] })
    await expect(drafts).toPassCheck(noDrafts, { warn: ['draft'] })
    await expect(drafts).toPassCheck(noDrafts, { tolerate: { draft: 0.1 } })
    await expect(drafts).not.toPassCheck(noDrafts, { tolerate: { draft: 0.09 } })
    expect(codesOf(task)).toEqual({ draft: 10 })
    expect(await failure(expect(drafts).toPassCheck(noDrafts, { allow: ['drafts'] }))).toContain('unknown finding code')
    expect(await failure(expect(drafts).toHaveCleanText({ allow: ['draft'] }))).toContain('unknown finding code')
  })

  test('a warning passes, up to its ceiling and unless the check is strict', async () => {
    await expect(drafts).toPassCheck(ruleOf(flagDrafts, { severity: 'warning', ceiling: 0.1 }))
    const [low, none] = [0.05, undefined].map((ceiling) => ruleOf(flagDrafts, { severity: 'warning', ceiling }))
    expect(await failure(expect(drafts).toPassCheck(low))).toContain('error draft: 10 rows')
    expect(await failure(expect(drafts).toPassCheck(none, { strict: true }))).toContain('warning draft: 10 rows')
  })

  test('groupBy', async ({ task }) => {
    await expect(drafts).not.toPassCheck(noDrafts, { groupBy: 'half' })
    expect(lastReport(task).groups.groups).toEqual([
      { name: 'false', figures: { rows: 70, draft: 7 } },
      { name: 'true', figures: { rows: 30, draft: 3 } },
    ])
  })

  test.each([
    ['nothing', () => undefined],
    ['a string', (row) => row.text],
    ['evidence', (row) => ({ evidence: { [row.text]: row } })],
  ])('redact leaves no text where the detail is %s', async (_, detail) => {
    const check = ruleOf((row, flag) => row.text.includes('TODO') && flag('draft', detail(row)))
    expect(await failure(expect(drafts).toPassCheck(check))).toContain('SECRET')
    expect(await failure(expect(drafts).toPassCheck(check, { redact: true }))).not.toContain('SECRET')
  })
})

test('it visits documents, conversations and batches as they are', async ({ task }) => {
  const text = corpus(`${SAMPLE}/en.jsonl`)
  await expect(text).not.toPassCheck(ruleOf((item, flag) => typeof item === 'string' && flag('draft')))
  expect(lastReport(task).findings[0].summary).toBe('30 documents flagged by "no drafts"')

  const lastTurn = ruleOf(({ messages }, flag) => flag('draft', { turn: messages.length - 1 }))
  await expect(conversations([{ prompt: 'Hi', answer: 'Ho' }])).not.toPassCheck(lastTurn)
  expect(lastReport(task).findings[0].cases).toMatchObject([{ location: { row: 0 }, turn: 1, note: 'in messages[1]' }])

  const batches = pack(text, { tokenizer: await loadTokenizer(`${SAMPLE}/tokenizer`), sequenceLength: 16 }).take(2)
  await expect(batches).not.toPassCheck(ruleOf((batch, flag) => batch.targets.length === 8 && flag('draft')))
  expect(lastReport(task).findings[0].summary).toBe('2 batches flagged by "no drafts"')
})

test('an async visit is awaited, and a flag that comes after it is refused', async ({ task }) => {
  await expect(drafts.take(10)).not.toPassCheck(ruleOf(async (row, flag) => flagDrafts(await sleep(1, row), flag)))
  expect(codesOf(task)).toEqual({ draft: 1 })
  let late
  await expect(['Text']).toPassCheck(ruleOf((_, flag) => (late = flag)))
  expect(await failure(() => late('draft'))).toContain('after visit had returned')
})

test('a code of its own may be spelled as a built-in one', async ({ task }) => {
  const check = defineCheck({
    name: 'pictures',
    faults: { 'missing-file': ADVICE },
    visit: (_, flag) => flag('missing-file'),
  })
  await expect(drafts).not.toPassCheck(check, { tolerate: { 'missing-file': 0.5 } })
  expect(lastReport(task).findings).toMatchObject([{ summary: '100 rows flagged by "pictures"' }])
})

test.each([
  ['an unknown code', () => ruleOf((_, flag) => flag('drafts')), 'flagged "drafts", but its faults are "draft"'],
  [
    'a generator',
    () =>
      ruleOf(function* (_, flag) {
        yield flag('draft')
      }),
    'visit is a generator',
  ],
  ['a visit that throws', () => ruleOf((row) => row.body.length), '<tmp>/rows.jsonl:1: The check "no drafts" threw.'],
  ['a visit that returns its verdict', () => ruleOf(() => 'draft'), 'returned the code "draft"'],
  ['a plain object', () => ({ name: 'a', faults: {}, visit() {} }), 'must be what defineCheck() returns'],
  ['no fault', () => defineCheck({ name: 'a', faults: {}, visit() {} }), 'faults must name a code'],
  ['no fix', () => defineCheck({ name: 'a', faults: { b: { cause: 'c' } }, visit() {} }), 'the option fix is required'],
  ['a ceiling on an error', () => ruleOf(flagDrafts, { ceiling: 0.1 }), "needs severity: 'warning'"],
])('%s throws, also under .not', async (_, make, message) => {
  expect(await failure(() => expect(drafts).not.toPassCheck(make()))).toContain(message)
})

test('visit gets a whole copy, so it cannot change the rows', async () => {
  const given = [{ data: [1], dims: [1], label: 'a' }]
  const seen = []
  await expect(given).toPassCheck(ruleOf((row) => seen.push(structuredClone(row)) && row.data.pop()))
  expect([seen, given]).toEqual([[{ data: [1], dims: [1], label: 'a' }], seen])
})

test.each([
  ['a row', (row) => row],
  ['a list', (row) => [row.text]],
  ['a text', (row) => row.text],
])('%s that is flagged in place of a code is not shown under redact', async (_, pick) => {
  const check = ruleOf((row, flag) => flag(pick(row)))
  const message = await failure(expect([{ text: 'SECRET' }]).toPassCheck(check, { redact: true }))
  expect(message).toContain('but its faults are')
  expect(message).not.toContain('SECRET')
})

test('an instance of a class keeps its methods', async () => {
  class Tensor {
    #ids = [1, 2]
    data = this.#ids
    dims = [2]
    tolist() {
      return this.#ids
    }
  }
  const seen = []
  await expect([{ ids: new Tensor() }]).toPassCheck(ruleOf(({ ids }) => seen.push(ids.tolist())))
  expect(seen).toEqual([[1, 2]])
})

test('no data is no verdict', async () => {
  expect(await failure(expect([]).toPassCheck(noDrafts))).toContain('There is nothing to check')
})
