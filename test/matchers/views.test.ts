import { expect, test } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { sweepChart } from '../../dist/src/checks/views/charts.js'
import { unpackIndexes } from '../../dist/src/core/indexes.js'
import { seededRandom } from '../../dist/src/core/random.js'
import { folderWith, has, readJson, SAMPLE } from '../support/index.ts'
import { runVitest } from '../support/run-vitest.ts'

const GATE = `${folderWith()}/gate.json`
const [shown, redacted, unreported] = await Promise.all([
  runVitest('views', { plugin: { report: folderWith() }, env: { GATE } }),
  runVitest('views', { plugin: { report: folderWith(), redact: true } }),
  runVitest('views', { args: ['-t', '^(lengths|shift|gate|range, misshapen)$'] }),
])
const viewOf = (name, kind?) => shown.tests[name].reports[0].views.find((view) => !kind || view.kind === kind)
const piecesOf = (view, packed) => unpackIndexes(packed).map((index) => view.pieces[index])
const idsOf = (view, packed) => piecesOf(view, packed).map(({ id }) => id)
const textOf = (pieces) => Buffer.concat(pieces.map(({ text, bytes }) => Buffer.from(bytes ?? text))).toString()
const range = (length) => Array.from({ length }, (_, i) => i)

test('preview says what to do when it has no test, no report or no view', () => {
  expect(shown.tests['outside a test'].errors[0]).toContain('Call it inside a test')
  expect(shown.tests['a path'].errors[0]).toContain('preview(conversations(path)), but got a string')
  expect(shown.tests['a corpus'].errors[0]).toMatch(/en\.jsonl:1: .*no view for it\.\nFix: .*pack\(/)
  expect(unreported.tests.lengths).toMatchObject({ state: 'passed', reports: [] })
  expect(unreported.output).toContain("Add llmData({ report: 'report' })")
  expect(shown.tests.concurrent.reports).toMatchObject([{ check: 'preview', pass: true }])
  expect(shown.tests['endless conversations'].errors.join()).toMatch(/preview was stopped after .*\.take\(n\)/)
})

test('without a report there are no views, and with redact only charts', () => {
  for (const name of ['shift', 'gate']) expect(unreported.tests[name].reports[0].views).toBeUndefined()
  const views = Object.keys(redacted.tests).flatMap((name) =>
    redacted.tests[name].reports.flatMap((each) => each.views),
  )
  expect(new Set(views.map(({ kind }) => kind))).toEqual(new Set(['bars', 'histogram', 'lines']))
  expect(JSON.stringify(shown.tests)).toContain('SECRET')
  expect(JSON.stringify(redacted.tests)).not.toContain('SECRET')
})

test('conversations: five of each length from 1 to 15 rounds, and long text cut', () => {
  const { total, rows, note } = viewOf('lengths')
  expect(total).toBe(119)
  expect(rows.map(({ rounds, location }) => [rounds, location.row])).toEqual(
    range(15).flatMap((i) => range(5).map((n) => [i + 1, i + 17 * n])),
  )
  expect(note).toContain('14 are longer')
  const { text } = viewOf('a long turn').rows[0].turns[0]
  const [, left] = /^<😀+\n\[… ([\d,]+) characters left out …\]\n😀+>$/u.exec(text)!
  expect(Number(left.replace(',', '')) + text.match(/😀/gu).length).toBe(10_000)
})

test.each(['5,000 scored', '5,000 judged'])('%s: the 300 worst, 300 of the middle and the 300 best', (name) => {
  const scoreOf = (i) => ((i * 7919) % 1000) / 10
  const sorted = range(5000).sort((a, b) => scoreOf(a) - scoreOf(b))
  const { rows, total } = viewOf(name)
  const band = (wanted) => rows.filter((row) => row.band === wanted).map(({ location }) => location.row)
  expect([total, rows.length]).toEqual([5000, 900])
  expect(band('worst')).toEqual(sorted.slice(0, 300))
  expect(band('best')).toEqual(sorted.slice(-300))
  // Each row draws a number, and of the middle those with the lowest are shown.
  const lots = range(5000).map(seededRandom(0))
  const drawn = sorted.slice(300, -300).sort((a, b) => lots[a] - lots[b])
  expect(new Set(band('middle'))).toEqual(new Set(drawn.slice(0, 300)))
  for (const {
    location: { row: i },
    ...row
  } of rows)
    expect(row).toMatchObject({ input: `SECRET ${i}`, prediction: `a${i}`, score: scoreOf(i), explanation: `why ${i}` })
  expect(rows).toEqual(viewOf('5,000 scored').rows)
})

test('900 predictions are all shown, and without scores 900 are drawn', () => {
  expect(viewOf('900 scored').rows.filter(({ band }) => !band)).toHaveLength(900)
  const { rows, note } = viewOf('5,000 unscored')
  expect(new Set(rows.map(({ input }) => input)).size).toBe(900)
  expect(Math.abs(rows.filter(({ location }) => location.row < 2500).length - 450)).toBeLessThan(50)
  expect(rows.map(({ explanation }) => explanation)).toEqual(rows.map(({ input }) => `why ${input.slice(1)}`))
  expect(note).toContain('There are no predictions')
})

test('an endless loader that reuses its buffer gives its first 2,000 rows', () => {
  const view = viewOf('endless')
  expect(view.rows.map(({ tokens }) => idsOf(view, tokens)[0])).toEqual(range(2000).map((i) => Math.floor(i / 3)))
  expect(view.rows[1999]).toMatchObject({ location: { batch: 666, row: 1 }, marks: [['u', 3]] })
})

test.skipIf(!has.python)('so does one in Python', () => {
  const view = viewOf('python')
  expect([view.rows.length, idsOf(view, view.rows[0].prompt)]).toEqual([2000, [7]])
})

test('tokens are marked, with the prompt and the labels where those say more', () => {
  const studio = viewOf('llmStudio')
  const [{ marks, prompt, answer }] = studio.rows
  expect(marks.map(([mark]) => mark).join('')).toBe('pmtmt')
  const said = piecesOf(studio, prompt).filter(({ special }) => !special)
  expect(textOf(said)).toBe('<|prompt|>Hi 0<|answer|>Hi 1<|prompt|>Hi 2<|answer|>')
  expect(answer).toBeUndefined()

  const view = viewOf('shifted')
  expect(
    view.rows.map((row) => [idsOf(view, row.tokens), row.marks.join(' '), row.answer && idsOf(view, row.answer)]),
  ).toEqual([
    [[5, 6, 7, 8], 'm,1 t,3', undefined],
    [[5, 6, 7], 'm,1 t,2', [6, 9]],
  ])
  expect(idsOf(viewOf('shards'), viewOf('shards').rows[1].tokens)).toEqual([14, 15, 16, 17, 18])
  expect(textOf(piecesOf(viewOf('packed'), viewOf('packed').rows[0].tokens))).toMatch(/^\p{Script=Hangul}/u)
  expect(viewOf('collated pairs').rows.map(({ side }) => side)).toEqual(['chosen', 'chosen', 'rejected', 'rejected'])
  expect(viewOf('raw pairs').rows[0].turns.map(({ role, text }) => `${role} ${text}`)).toEqual([
    'user SECRET?',
    'chosen Yes.',
    'rejected No.',
  ])
})

test('a matcher shows its faulty rows, and then only sound ones, from one reading', () => {
  const view = viewOf('shift')
  const faults = [{ code: 'labels-mismatch', at: 2 }]
  expect(
    view.rows.map((row) => [row.location.batch, row.location.row, idsOf(view, row.tokens)[0], row.faults]),
  ).toEqual([
    [0, 1, 0, faults],
    [10, 1, 10, faults],
    [20, 1, 20, faults],
    [30, 1, 30, faults],
    [40, 1, 40, faults],
    [0, 0, 1, undefined],
    [1, 0, 1, undefined],
    [1, 1, 1, undefined],
    [2, 0, 1, undefined],
  ])
})

test.each([
  ['range', 'batch', { batch: 0, row: 1 }, 1],
  ['mask', 'batch', { batch: 0, row: 0 }, 2],
  ['apart', 'batch', { batch: 0, row: 0 }, 2],
  ['repeats', 'batch', { batch: 0, row: 1 }, undefined],
  ['match', 'batch', { batch: 0, row: 0 }, 2],
  ['truncation', 'batch', { row: 3 }, 19],
  ['valid pair batches', 'batch', { batch: 0, row: 1 }, undefined],
  ['valid raw pairs', 'conversations', { row: 1 }, undefined],
  ['well formed', 'conversations', { row: 9 }, 1],
])('%s marks its fault', (name, kind, location, at) => {
  const [first] = viewOf(name, kind).rows
  expect(first.location).toEqual(location)
  expect(first.faults.map((fault) => [fault.code, fault.at])).toContainEqual([
    shown.tests[name].reports[0].findings[0].code,
    at,
  ])
})

/** For each faulty row, its wrong tokens or turns by code. */
const wrongIn = (name) =>
  viewOf(name)
    .rows.filter(({ faults }) => faults)
    .map(({ faults }) => {
      const wrong = {}
      for (const { code, at, to = at + 1 } of faults) (wrong[code] ??= []).push(...range(to - at).map((i) => at + i))
      return wrong
    })

test.each([
  ['mask', [{ 'padding-in-loss': [2, 3] }]],
  ['several ids', [{ 'id-out-of-range': [1, 3, 4] }]],
  ['several labels', [{ 'labels-mismatch': [2, 5] }]],
  ['several documents', [{ 'packing-leak': [2, 5] }]],
  ['several differences', [{ 'example-mismatch': [1, 4, 5] }]],
  ['differences in any order', range(5).map(() => ({ 'example-mismatch': [20, 22] }))],
  ['several turns', [{ 'empty-message': [1, 3] }]],
  ['one branch', [{ 'empty-message': [1] }]],
  ['only in the reference', []],
  ['allowed', []],
])('%s: each wrong token or turn is marked, and no other', (name, wrong) => expect(wrongIn(name)).toEqual(wrong))

test('a fault that the options make a warning is marked as one', () => {
  expect(viewOf('warned').rows[0].faults).toEqual([{ code: 'id-out-of-range', at: 1, isWarning: true }])
})

test('of many faulty rows a view keeps 100 for each fault, and the sample is marked too', () => {
  const { rows } = viewOf('many faulty')
  expect(rows.filter(({ faults }) => !faults)).toEqual([])
  // The last two come after the first hundred, and are in the sample as the only ones of their length.
  expect(rows.map(({ location }) => location.row)).toEqual([...range(100), 300, 301])
  expect(rows.at(-1).faults).toEqual([{ code: 'empty-message', at: 3 }])
})

test('a row that cannot be shown changes no verdict', () => {
  expect([shown, unreported].map(({ tests }) => tests['range, misshapen'].state)).toEqual(['passed', 'passed'])
  expect(shown.tests['range, misshapen'].reports[0].notes.join()).toContain('Some rows are not shown')
})

test('the charts of tokenizers', async () => {
  const { text, splits } = viewOf('gate', 'splits')
  expect(splits.map(({ pieces }) => textOf(pieces))).toEqual([text, text])
  expect(JSON.stringify(readJson(GATE))).not.toContain(text.slice(0, 20))
  const { bars } = viewOf('gate', 'bars')
  expect(bars.map(({ label, stands }) => [label, stands])).toEqual([
    ['tokenizer', 'candidate'],
    ['previous', undefined],
  ])
  expect(bars[0].value).toBeLessThan(bars[1].value)
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const value = (await tokenizer.encode('도서관은 아침에')).length / (await tokenizer.encode('the the')).length
  expect(viewOf('parity')).toMatchObject({
    bars: [
      { label: 'ko', value, stands: 'over' },
      { label: 'en', value: 1 },
    ],
    line: { value: 1.1 },
  })
})

test('the charts of lengths and rates', () => {
  const { bins, line } = viewOf('truncation', 'histogram')
  const count = (keep) => bins.filter(keep).reduce((sum, bin) => sum + bin.count, 0)
  expect([line.value, count(({ to }) => to <= 21), count(({ from }) => from >= 21)]).toEqual([20, 3, 1])

  const { series, mean } = viewOf('rate')
  const tokens = series[0].points.map(([end, rate], i, all) => rate * (end - (all[i - 1]?.[0] ?? 0)))
  expect(tokens.reduce((a, b) => a + b)).toBeCloseTo(6 * 4)
  expect(mean).toBe(shown.tests.rate.reports[0].metrics.tokensPerSecond)
  expect([viewOf('rate').line.value, viewOf('keep up').line.value]).toEqual([7, 8])

  const size = (batchSize, sequenceLength, tokensPerSecond?) => ({
    batchSize,
    sequenceLength,
    tokensPerSecond,
    outcome: tokensPerSecond ? 'timed' : 'out-of-memory',
  })
  const sweep = sweepChart([size(1, 8, 10), size(4, 8, 30), size(1, 16, 12), size(4, 16)] as never, line)
  expect(sweep.series.map((series) => series.points.join(' '))).toEqual(['1,10 4,30', '1,12'])
  expect(sweep.note).toContain('1 size')
})
