import { locate, type Batch } from '../../batches/batch.js'
import { batchesOf } from '../../batches/batches.js'
import { InputError, NotApplicable } from '../../core/errors.js'
import { EXECUTOR_RULES } from '../../core/executor.js'
import type { RowFault } from '../../core/faults.js'
import { formatLocation, type Location } from '../../core/location.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { either, is, oneOf, wholeFrom } from '../../core/options.js'
import { needWhole } from '../../core/part.js'
import type { Describe } from '../../core/tally.js'
import { addUp, createFold, type Check } from '../check.js'
import { SPECIAL_ID_RULES, STOP_TOKENS_RULE } from '../common/options.js'
import { sequenceReader, refuseNothing } from '../common/sequences.js'
import { maskCase } from '../common/show-mask.js'
import { viewTokens } from '../views/view-tokens.js'
import { addToStream, explainsCuts, noStream, OF_CUTS } from './cut-stream.js'
import { createMaskJudge, type LossMaskOptions } from './judge.js'

const OWN_REMARKS = new Set(['boundary-token-merge', 'stop-token-not-trained'])

function oneForEachLine(batch: Batch, row: number, positions: number[]): [position: number, place: Location][] {
  const places = new Map<string, [number, Location]>()
  for (const at of positions) {
    const { position: _, ...place } = locate(batch, row, at)
    if (!places.has(formatLocation(place))) places.set(formatLocation(place), [at, place])
  }
  return [...places.values()]
}

export const toHaveSoundLossMask: Check<[], LossMaskOptions> = {
  name: 'toHaveSoundLossMask',
  subject: (_, { metrics }) => (metrics.batches ? 'batches' : 'examples'),
  options: {
    template: either(is.string, is.null),
    trainOn: oneOf('assistant', 'last', 'completion', 'all'),
    stopTokens: STOP_TOKENS_RULE,
    bosId: wholeFrom(0),
    ...SPECIAL_ID_RULES,
    ...EXECUTOR_RULES,
  },
  async plan(call) {
    const { name, subject, options, context } = call
    const feed = batchesOf(name, subject)
    const judge = await createMaskJudge(name, feed, options)
    const itemOf = sequenceReader(feed, judge.known)
    return createFold({
      feed,
      unit: 'item',
      viewer: () => viewTokens(call, feed),
      start: () => ({
        totals: { batches: 0, rows: 0, faultyRows: 0, rowsWithoutTurns: 0, tokens: 0, trainedTokens: 0 },
        stream: noStream(),
      }),
      merge: addUp,
      async add({ totals, stream }, entry, { flag, pointAt }) {
        const item = itemOf(entry)
        if (item.batch) needWhole(context, 'a batch is read by those before it')
        if (item.batch) totals.batches++
        const rules = judge.rulesFor(item)
        for (const [row, { sequences, remarks }] of item.rows.entries()) {
          const seen = new Set<RowFault>()
          const flagOnce = (fault: RowFault, describe: Describe, place = sequences[0]!.location): void => {
            if (!seen.has(fault)) flag(fault, describe, place)
            seen.add(fault)
          }
          let hasTurns = true
          for (const sequence of sequences) {
            const { trained, start, end } = sequence
            if (!trained)
              throw new (totals.rows === 0 ? NotApplicable : InputError)(
                'This batch has neither labels nor a loss mask.',
                {
                  location: item.batch?.location,
                  fix: 'If they have an unusual name, give it in batches(source, { fields }).',
                },
              )
            const { found, hasParts, wholeStarts } = await judge.judge({ ...sequence, trained }, rules)
            hasTurns &&= hasParts
            if (end > start) addToStream(stream, sequence, wholeStarts)
            for (const [fault, { turns, note }] of found) {
              const positions = turns.map(([position]) => position!)
              // The format may know why.
              const known = remarks.find((remark) => remark.fault.code === fault.code)?.fault
              // A packed row that knows its lines has the fault once for each.
              const [first, ...others] = item.batch ? oneForEachLine(item.batch, row, positions) : []
              flagOnce(known ?? fault, await maskCase(sequence, positions[0]!, judge.pieces, note), first?.[1])
              for (const [at, place] of others)
                flag(known ?? fault, await maskCase(sequence, at, judge.pieces, note), place)
              pointAt(known ?? fault, sequence.location, () => turns.flat(), sequence.side)
            }
            totals.tokens += end - start
            for (let i = start + 1; i < end; i++) if (trained[i]) totals.trainedTokens++
          }
          for (const { fault, ...detail } of remarks) if (OWN_REMARKS.has(fault.code)) flagOnce(fault, () => detail)
          totals.rows++
          if (seen.size > 0) totals.faultyRows++
          if (seen.size > 0 && [...seen].every((fault) => OF_CUTS.includes(fault))) stream.rowsInDoubt++
          if (!hasTurns) totals.rowsWithoutTurns++
        }
      },
      async finish({ totals, stream }, { faults }) {
        refuseNothing(totals.tokens, feed, context)
        if (explainsCuts(stream, faults)) {
          for (const fault of OF_CUTS) faults.withdraw(fault)
          totals.faultyRows -= stream.rowsInDoubt
          context.notes.add(
            'Long conversations are split between rows, so an answer at the end of one goes on in another.',
          )
        }
        const { rows, faultyRows, rowsWithoutTurns, tokens, trainedTokens } = totals
        const hasTemplate = rowsWithoutTurns > 0 && (await judge.turnFinder()) !== undefined
        const lacking = hasTemplate
          ? `No assistant turn was found in ${plural(rowsWithoutTurns, 'row')}`
          : 'There is no chat template'
        return {
          checked: rows,
          expected:
            rowsWithoutTurns === rows && !hasTemplate
              ? 'loss on the text and its stop tokens, and none on padding'
              : `loss on ${judge.trainOn === 'last' ? 'the last answer and its' : 'the answers and their'} stop token${judge.trainOn === 'all' ? '' : ', and not on what others said'}`,
          measured: `${figure(faultyRows)} of ${plural(rows, 'row')} with a fault; ${percent(tokens && trainedTokens / tokens)} of ${plural(tokens, 'token')} are trained`,
          metrics: totals,
          notes:
            rowsWithoutTurns > 0
              ? [
                  `${lacking}, so only padding, BOS, stop tokens and empty masks were checked${hasTemplate ? ' there' : ''}.`,
                ]
              : [],
        }
      },
    })
  },
}
