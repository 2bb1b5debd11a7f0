import { asExample } from '../../batches/collate.js'
import type { RunContext } from '../../core/context.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { createReport, type CheckReport } from '../../core/report.js'
import { RowFaults, type RowFault } from '../../core/row-faults.js'
import type { Example } from '../../prompts/example.js'
import { formatOf, remarksOn } from '../../prompts/tokenize.js'
import { Groups } from '../../sources/groups.js'
import { contextLengthOf } from '../../tokenizers/context-length.js'
import { Pieces } from '../../tokenizers/pieces.js'
import { lengthHistogram } from '../views/charts.js'
import { refuseNothing, sidesOf } from './sequences.js'
import { maskCase } from './show.js'

const RAISE = 'Raise maxLength, or drop or shorten such rows.'
const NOTHING_LEFT: RowFault = {
  code: 'no-trained-tokens',
  what: 'cut before any trained token',
  cause: 'The prompt alone fills the limit, so the row teaches nothing.',
  fix: RAISE,
}
const ENDING: RowFault = {
  code: 'truncated-ending',
  what: 'with the last answer or its stop token cut',
  cause: 'The model learns from these that an answer need not be finished, or never sees it stop.',
  fix: RAISE,
}
const PROMPT: RowFault = {
  code: 'prompt-truncated',
  what: 'with a cut in what comes before an answer',
  cause: 'The model is trained to answer a question, or to follow a system text, that it cannot see whole.',
  fix: RAISE,
}

const TOO_LONG: RowFault = {
  code: 'longer-than-model',
  what: 'longer than the model takes',
  cause: 'The trainer either cuts such a row, or gives the model positions that it has never seen.',
  fix: "Drop or shorten such rows. If your trainer's limit is another, give it to the format as maxLength.",
}
const OWN_REMARKS = new Set([
  'negative-context-budget',
  'answer-cut-from-context',
  'empty-context',
  'unknown-task',
  'replacement-character',
])
const PERCENTILES = { p50: 0.5, p90: 0.9, p99: 0.99, max: 1 }

export async function checkTruncation(feed: Feed<unknown>, context: RunContext): Promise<CheckReport> {
  const format = await formatOf(feed)
  const pieces = format && new Pieces(format.tokenizer)
  const ofModel = format?.maxLength === Infinity ? await contextLengthOf(format.tokenizer) : undefined
  const faults = new RowFaults()
  const groups = new Groups(context.groupBy)
  /** How many rows need each length. */
  const needs = new Map<number, number>()
  let [rows, cutRows, tokens] = [0, 0, 0]

  for await (const chunk of readForCheck(feed, 'example', context)) {
    for (const entry of chunk) {
      const { value: example, location } = asExample(entry)
      const group = groups.add(entry)
      rows++
      if (example.skipped !== undefined) continue
      const sides = sidesOf(example)
      const needed = Math.max(
        ...sides.map(([, { cut, ids }]) => cut?.neededLength ?? Math.min(ids.length, format?.maxLength ?? Infinity)),
      )
      needs.set(needed, (needs.get(needed) ?? 0) + 1)
      if (sides.some(([, { cut }]) => cut) || needed > (ofModel?.tokens ?? Infinity)) cutRows++

      const seen = new Set<RowFault>()
      const isNew = (fault: RowFault): boolean =>
        !seen.has(fault) && (groups.count(group, fault.code), seen.add(fault), true)
      for (const [side, each] of sides) {
        tokens += each.ids.length
        for (const [fault, position] of losses(each).filter(([found]) => isNew(found))) {
          await pieces?.learn(each.ids)
          const sequence = {
            location,
            side,
            ids: each.ids,
            trained: each.lossMask.map(Boolean),
            start: 0,
            end: each.ids.length,
            documents: [],
          }
          faults.add(fault, () =>
            maskCase(sequence, position, pieces, `needs ${plural(each.cut?.neededLength ?? needed, 'token')}`),
          )
        }
      }
      if (ofModel && needed > ofModel.tokens && isNew(TOO_LONG))
        faults.add(TOO_LONG, () => ({
          location: { ...location, position: ofModel.tokens },
          note: `needs ${plural(needed, 'token')}, and the model takes ${figure(ofModel.tokens)}`,
        }))
      for (const { fault, note, position, evidence } of remarksOn(example)) {
        if (OWN_REMARKS.has(fault.code) && isNew(fault))
          faults.add(fault, () => ({ location: { ...location, position }, note, evidence }))
      }
    }
  }
  refuseNothing(tokens, feed, context)
  context.views?.push(lengthHistogram(needs, ofModel?.tokens ?? format?.maxLength))

  const lengths = Object.fromEntries(
    Object.entries(PERCENTILES).map(([name, share]) => [name, percentile(needs, share)]),
  ) as Record<keyof typeof PERCENTILES, number>
  const limit = ofModel
    ? `the model's limit of ${plural(ofModel.tokens, 'token')} (${ofModel.source})`
    : format && format.maxLength < Infinity
      ? `maxLength ${figure(format.maxLength)}`
      : 'the length limit'
  return createReport({
    check: 'toSurviveTruncation',
    checked: rows,
    read: `${plural(rows, 'row')} from ${feed.description}`,
    expected: `${limit} costs no question, answer or ending`,
    measured: `${figure(cutRows)} of ${plural(rows, 'row')} cut${cutRows > 0 ? ` (${percent(cutRows / rows)})` : ''}`,
    metrics: { rows, cutRows, lengths },
    notes: [
      `Half of the rows need up to ${plural(lengths.p50, 'token')}, and 90% up to ${figure(lengths.p90)}. A maxLength of ${figure(lengths.p99)} keeps 99% whole, and ${figure(lengths.max)} all.`,
      ...(format?.maxLength === Infinity
        ? [
            `The format has no maxLength, so ${ofModel ? `rows were judged by ${limit}` : 'nothing can be cut'}. Give it your trainer's.`,
          ]
        : []),
    ],
    groups: groups.finish(),
    findings: faults.findings(),
  })
}

/** What the limit cost an example, each with the position of the cut. */
function losses({ ids, lossMask, parts, cut }: Example): [RowFault, number][] {
  if (!cut && !parts.some(({ lost, name }) => lost && name !== 'context')) return []
  const inside = (position: number): number => Math.max(0, Math.min(position, ids.length - 1))
  const lastTrained = lossMask.lastIndexOf(1)
  const lastAnswer = parts.findLastIndex(({ name, untrained }) => name === 'answer' && !untrained)
  if (lastTrained < 1 && lastAnswer !== -1) return [[NOTHING_LEFT, inside(ids.length)]]
  const ending = parts.find(
    ({ name, lost, untrained }, i) => lost && !untrained && i >= lastAnswer && (name === 'answer' || name === 'stop'),
  )
  const earlier = parts.find(({ name, lost, start }, i) => {
    const isSeen = lastAnswer === -1 || (i < lastAnswer && start <= lastTrained)
    return lost && isSeen && (['prompt', 'system', 'tool'].includes(name) || (name === 'answer' && !ending))
  })
  return [
    ...(earlier ? [[PROMPT, inside(earlier.start === 0 ? 0 : earlier.end)]] : []),
    ...(ending ? [[ENDING, inside(ending.end)]] : []),
  ] as [RowFault, number][]
}

/** The least length that this share of the rows does not exceed. */
function percentile(counts: Map<number, number>, share: number): number {
  let left = Math.ceil([...counts.values()].reduce((sum, count) => sum + count, 0) * share)
  return [...counts].sort(([a], [b]) => a - b).find(([, count]) => (left -= count) <= 0)?.[0] ?? 0
}
