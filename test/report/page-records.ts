// Records written by hand, for what a real run seldom gives.
import { packIndexes } from '../../dist/src/core/indexes.js'

export function runOf(tests, more = {}) {
  const versions = { 'vitest-llm-data': '0.1.0', vitest: '4.1.4', node: '22.0.0' }
  const createdAt = '2026-01-02T03:04:05Z'
  return { schemaVersion: 1, createdAt, versions, redacted: false, outcome: 'failed', tests, errors: [], ...more }
}

export function testOf(name, check = {}, more = {}) {
  const report = { check: 'toHold', title: 'expect(data).toHold()', pass: false, negated: false, checked: 1 }
  const words = { read: '1 row', expected: 'it holds', measured: 'it does not' }
  const checks = [{ ...report, ...words, metrics: {}, findings: [], tables: [], notes: [], ...check }]
  return { file: 'a.test.ts', names: [name], state: 'failed', milliseconds: 1, checks, errors: [], ...more }
}

/** Each row's `tokens`, `prompt` and `answer` are indexes into `pieces`, whose ids are 100 and up. */
export function batchOf(pieces, rows) {
  const packed = (row) =>
    Object.fromEntries(
      ['tokens', 'prompt', 'answer'].flatMap((key) => (row[key] ? [[key, packIndexes(row[key])]] : [])),
    )
  return {
    kind: 'batch',
    title: 'Batch',
    total: rows.length,
    pieces: pieces.map((piece, i) => ({ id: 100 + i, ...(typeof piece === 'string' ? { text: piece } : piece) })),
    rows: rows.map((row, i) => ({ location: { batch: 0, row: i }, ...row, ...packed(row) })),
  }
}

/** The waits for four workers, each of which makes a batch in 100 ms. */
export const bursts = (count) => Array.from({ length: count }, () => [99.7, 0.1, 0.1, 0.1]).flat()

/** Of batches of 1,000 tokens. */
export function timingOf(waitsMs) {
  const seconds = waitsMs.reduce((a, b) => a + b) / 1000
  return {
    waitsMs,
    batchTokens: waitsMs.map(() => 1000),
    seconds,
    tokensPerSecond: (waitsMs.length * 1000) / seconds,
  } as never
}

export const CHARTS = [
  {
    kind: 'bars',
    title: 'Cost per language',
    unit: 'times the tokens of en',
    bars: [
      { label: 'en', value: 1, stands: 'candidate' },
      { label: 'العربية', value: 1.5 },
      { label: 'ko', value: 4, stands: 'over' },
    ],
    line: { label: 'limit', value: 2 },
  },
  {
    kind: 'histogram',
    title: 'Lengths',
    unit: 'tokens',
    counted: 'examples',
    bins: [40, 900_000, 300_000, 0, 1].map((count, i) => ({ from: i * 100, to: i * 100 + 100, count })),
    line: { label: 'maxLength', value: 250 },
  },
  {
    kind: 'lines',
    title: 'Throughput',
    x: 'batch size',
    y: 'tokens/s',
    scale: 'steps',
    series: [32, 128].map((length) => ({
      name: `length ${length}`,
      points: [1, 4, 16].map((size, i) => [size, length * 50 * (i + 1)]),
    })),
    line: { label: 'required', value: 10_000 },
  },
]

/** A run with `text` in every field that holds a string from outside. */
export function runFullOf(text) {
  const location = { file: text, line: 1 }
  const [evidence, faults, turns, line] = [
    { [text]: text },
    [{ code: text, at: 0 }],
    [{ role: text, text }],
    { label: text, value: 1 },
  ]
  const views = [
    { kind: 'conversations', total: 1, rows: [{ location, rounds: 1, turns, faults }] },
    batchOf([text], [{ location, side: text, tokens: [0], marks: [['t', 1]], faults }]),
    {
      kind: 'predictions',
      total: 1,
      rows: [{ location, input: turns, target: text, prediction: text, explanation: text }],
    },
    { kind: 'splits', text, splits: [{ name: text, pieces: [{ id: 1, text }] }] },
    { kind: 'bars', unit: text, bars: [{ label: text, value: 1 }], line },
    { kind: 'histogram', unit: text, counted: text, bins: [{ from: 0, to: 1, count: 1 }], line },
    {
      kind: 'lines',
      x: text,
      y: text,
      scale: 'linear',
      series: [1, 2].map((y) => ({ name: text, points: [[1, y]] })),
      line,
    },
  ]
  const check = {
    title: text,
    read: text,
    expected: text,
    measured: text,
    notes: [text],
    findings: [
      {
        code: text,
        severity: 'error',
        count: 1,
        summary: text,
        cases: [{ location, note: text, evidence }],
        evidence,
        cause: text,
        fix: text,
      },
    ],
    listed: { rows: [{ location, note: text, codes: [text] }], isCut: true },
    tables: [{ title: text, columns: [text], rows: [[text]] }],
    groups: { column: text, groups: [{ name: text, figures: { [text]: 1 } }] },
    views: views.map((view) => ({ ...view, title: text, note: text })),
  }
  return runOf([testOf(text, check, { file: text, project: text, errors: [text] })], {
    errors: [{ file: text, message: text }],
  })
}
