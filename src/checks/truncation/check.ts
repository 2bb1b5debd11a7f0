import { asExample } from '../../batches/collate.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import type { RowFault } from '../../core/faults.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import { remarksOn, sidesOf, type Example } from '../../formats/example.js'
import { formatOf } from '../../formats/tokenize.js'
import { contextLengthOf } from '../../tokenizers/context-length.js'
import { Pieces } from '../../tokenizers/pieces.js'
import { addUp, createFold, type Check } from '../check.js'
import { refuseNothing } from '../common/sequences.js'
import { maskCase } from '../common/show-mask.js'
import { lengthHistogram, percentilesOf } from '../views/histogram.js'
import { viewTokens } from '../views/view-tokens.js'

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

export const toSurviveTruncation: Check<[], GroupOptions & ExecutorOptions> = {
  name: 'toSurviveTruncation',
  subject: 'examples',
  options: { ...GROUP_RULES, ...EXECUTOR_RULES },
  async plan({ name, subject, context }) {
    const feed = rowsOf(name, subject)
    const format = await formatOf(feed)
    const pieces = format && new Pieces(format.tokenizer)
    const ofModel = format?.maxLength === Infinity ? await contextLengthOf(format.tokenizer) : undefined
    const limit = ofModel
      ? `the model's limit of ${plural(ofModel.tokens, 'token')} (${ofModel.source})`
      : format && format.maxLength < Infinity
        ? `maxLength ${figure(format.maxLength)}`
        : 'the length limit'
    return createFold({
      feed,
      unit: 'example',
      viewer: () => viewTokens({ name, options: {}, context }, feed),
      // `needs` counts the rows of each length.
      start: () => ({ needs: new Map<number, number>(), cutRows: 0, tokens: 0 }),
      merge: addUp,
      async add(state, entry, { flag }) {
        const example = asExample(entry).value
        if (example.skipped !== undefined) return
        const sides = sidesOf(example)
        const needed = Math.max(
          ...sides.map(([, { cut, ids }]) => cut?.neededLength ?? Math.min(ids.length, format?.maxLength ?? Infinity)),
        )
        state.needs.set(needed, (state.needs.get(needed) ?? 0) + 1)
        const isTooLong = ofModel && needed > ofModel.tokens
        if (isTooLong || sides.some(([, { cut }]) => cut)) state.cutRows++
        for (const [side, each] of sides) {
          const { ids, lossMask, cut } = each
          state.tokens += ids.length
          for (const [fault, position] of losses(each)) {
            const note = `needs ${plural(cut?.neededLength ?? needed, 'token')}`
            flag(fault, await maskCase({ ids, trained: lossMask.map(Boolean), side }, position, pieces, note))
          }
        }
        if (isTooLong) {
          const note = `needs ${plural(needed, 'token')}, and the model takes ${figure(ofModel.tokens)}`
          flag(TOO_LONG, () => ({ position: ofModel.tokens, note }))
        }
        for (const { fault, ...detail } of remarksOn(example))
          if (OWN_REMARKS.has(fault.code)) flag(fault, () => detail)
      },
      finish({ needs, cutRows, tokens }, { checked: rows }) {
        refuseNothing(tokens, feed, context)
        context.views?.push(lengthHistogram(needs, ofModel?.tokens ?? format?.maxLength))
        const lengthAt = percentilesOf(needs)
        const [p50, p90, p99, max] = [0.5, 0.9, 0.99, 1].map((share) => lengthAt(share))
        const notes = [
          `Half of the rows need up to ${plural(p50!, 'token')}, and 90% up to ${figure(p90!)}. A maxLength of ${figure(p99!)} keeps 99% whole, and ${figure(max!)} all.`,
        ]
        const instead = ofModel ? `rows were judged by ${limit}` : 'nothing can be cut'
        if (format?.maxLength === Infinity)
          notes.push(`The format has no maxLength, so ${instead}. Give it your trainer's.`)
        return {
          expected: `${limit} costs no question, answer or ending`,
          measured: `${figure(cutRows)} of ${plural(rows, 'row')} cut${cutRows > 0 ? ` (${percent(cutRows / rows)})` : ''}`,
          metrics: { rows, cutRows, lengths: { p50, p90, p99, max } },
          notes,
        }
      },
    })
  },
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
