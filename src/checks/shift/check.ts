import { locate, showAround, type Batch, type Convention, type Field } from '../../batches/batch.js'
import { batchesOf } from '../../batches/batches.js'
import { shiftComparer, type CompareRow, type Comparison } from '../../batches/shift.js'
import { InputError, NotApplicable } from '../../core/errors.js'
import type { RowFault } from '../../core/faults.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { oneOf } from '../../core/options.js'
import type { Describe } from '../../core/tally.js'
import { formatShape, shapedAlike } from '../../io/arrays/tensor.js'
import type { Check } from '../check.js'
import { foldBatches } from '../common/batches.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from '../common/options.js'
import { viewTokens } from '../views/view-tokens.js'

const OFFSETS = { aligned: 0, shifted: 1 }
const OTHER_OFFSETS = [0, 1, 2, -1, 3, -2]
/** An offset fits a row if it explains this share of its labels. Not all: a wrong shift also spoils the edges. */
const FITTING = 0.9

const TWICE: RowFault = {
  code: 'labels-shifted-twice',
  before: 'the labels of',
  what: 'are shifted already',
  cause: 'The model shifts these labels itself, as transformers does, so it would learn the token after next.',
  fix: "Pass the ids as labels, unshifted. If your loss does not shift, set convention: 'shifted'.",
}
const UNSHIFTED: RowFault = {
  code: 'labels-not-shifted',
  before: 'the labels of',
  what: 'equal the inputs',
  cause: 'Nothing shifts these labels, so the model would learn to copy its input, and its loss would fall to 0.',
  fix: "Take inputs from tokens[:-1] and labels from tokens[1:]. If your model shifts, set convention: 'aligned'.",
}
const OTHER: RowFault = {
  code: 'labels-mismatch',
  before: 'the labels of',
  what: 'are not the tokens that the loss expects',
  cause: 'Inputs and labels were sliced, padded, shuffled or packed differently.',
  fix: 'Cut both from one sequence. If documents are shifted before packing, add position_ids or give { tokenizer }.',
}

export interface ShiftOptions extends SpecialIdOptions {
  /** By default `aligned` for `labels` beside `input_ids`, and `shifted` for all other names. */
  convention?: Convention
}

export const toHaveShiftConsistency: Check<[], ShiftOptions> = {
  name: 'toHaveShiftConsistency',
  subject: 'batches',
  options: { convention: oneOf('shifted', 'aligned'), ...SPECIAL_ID_RULES },
  plan(call) {
    const { name, subject, options } = call
    const feed = batchesOf(name, subject)
    const known = specialIds(name, feed, options)
    let isFirst = true
    return foldBatches({
      feed,
      faults: [TWICE, UNSHIFTED, OTHER],
      viewer: () => viewTokens(call, feed),
      start: () => ({ rules: new Set<string>(), compared: 0, wrong: 0 }),
      add(state, whole, { flag, pointAt }) {
        const batch = whole.decoder ?? whole
        if (batch.shiftsItself) {
          throw new NotApplicable(
            'These batches are for an encoder-decoder model, which makes its own inputs from the labels.',
            { fix: 'There is no shift to check. With decoder_input_ids in the batch, there is.' },
          )
        }
        const { ids, labels = noLabels(batch, isFirst) } = batch
        isFirst = false
        const convention = options.convention ?? batch.convention
        const expected = OFFSETS[convention]
        state.rules.add(`${relation(labels, ids, expected)} (${convention})`)
        if (!shapedAlike(labels, ids)) {
          const note = `${labels.name} is ${formatShape(labels.shape)}, but ${ids.name} is ${formatShape(ids.shape)}`
          return ids.rows.forEach((_, row) => flag(OTHER, () => ({ note }), locate(batch, row)))
        }
        const compare = shiftComparer(batch, labels, known)
        ids.rows.forEach((values, row) => {
          const result = compare(row, expected)
          state.compared += result.compared
          state.wrong += result.wrong
          const position = result.firstWrong
          if (position === undefined) return
          const fits = fittingOffset(compare, row, expected, result)
          const describe: Describe = () => ({
            note:
              fits === undefined
                ? `${figure(result.wrong)} of ${plural(result.compared, 'label')} wrong, and no other offset fits`
                : `here ${relation(labels, ids, fits)}`,
            evidence: {
              [ids.name]: showAround(values, position),
              [labels.name]: showAround(labels.rows[row]!, position),
            },
          })
          const fault = expected === 0 && fits === 1 ? TWICE : expected === 1 && fits === 0 ? UNSHIFTED : OTHER
          flag(fault, describe, locate(batch, row, position))
          pointAt(fault, locate(batch, row), () => {
            const positions: number[] = []
            compare(row, expected, positions)
            return positions
          })
        })
      },
      finish({ rules, compared, wrong }, { rows, read, faults }) {
        const faultyRows = faults.counts().reduce((sum, { tally }) => sum + tally.count, 0)
        if (compared === 0 && faultyRows === 0) {
          throw new InputError(`There is nothing to compare: in ${read}, every label is ignored, masked or padding.`, {
            fix: 'A model would learn nothing from these. Check the loss mask and the truncation length.',
          })
        }
        return {
          expected: [...rules].join(' and '),
          measured: `${figure(faultyRows)} of ${plural(rows, 'row')} wrong${compared > 0 ? `; ${percent(1 - wrong / compared)} of ${plural(compared, 'label')} fit` : ''}`,
          metrics: { rows, faultyRows, compared, wrong },
        }
      },
    })
  },
}

function noLabels({ location, ids }: Batch, isFirst: boolean): never {
  throw new (isFirst ? NotApplicable : InputError)(`This batch has ${ids.name}, but no labels to compare them with.`, {
    location,
    fix: `If they have an unusual name, give it: batches(source, { fields: { labels: 'my_labels' } }).`,
  })
}

/** `targets[i] is input_ids[i + 1]` */
function relation(labels: Field, ids: Field, offset: number): string {
  return `${labels.name}[i] is ${ids.name}[i${offset === 0 ? '' : ` ${offset < 0 ? '-' : '+'} ${Math.abs(offset)}`}]`
}

function fittingOffset(compare: CompareRow, row: number, expected: number, asExpected: Comparison): number | undefined {
  const fit = ({ compared, wrong }: Comparison): number => (compared === 0 ? 0 : 1 - wrong / compared)
  let best: number | undefined
  let bestFit = fit(asExpected)
  for (const offset of OTHER_OFFSETS) {
    const share = offset === expected ? 0 : fit(compare(row, offset))
    if (share >= FITTING && share > bestFit) [best, bestFit] = [offset, share]
    if (bestFit === 1) break
  }
  return best
}
