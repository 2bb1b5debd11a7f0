import { locate, showAround, type Batch, type Convention, type Field } from '../../batches/batch.js'
import type { PaddingIds } from '../../batches/padding.js'
import { shiftComparer, type CompareRow, type Comparison } from '../../batches/shift.js'
import { formatShape, shapedAlike } from '../../batches/tensor.js'
import type { RunContext } from '../../core/context.js'
import { InputError, NotApplicable } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { createReport, Tally, type CheckReport } from '../../core/report.js'
import { visitBatches } from './subject.js'

const OFFSETS = { aligned: 0, shifted: 1 }
const OTHER_OFFSETS = [0, 1, 2, -1, 3, -2]
/** An offset fits a row if it explains this share of its labels. Not all: a wrong shift also spoils the edges. */
const FITTING = 0.9

export async function checkShift(
  feed: Feed<unknown>,
  options: PaddingIds & { convention?: Convention },
  context: RunContext,
): Promise<CheckReport> {
  const [twice, unshifted, other] = [new Tally(), new Tally(), new Tally()]
  const rules = new Set<string>()
  const totals = { compared: 0, wrong: 0 }

  const { summary, rows } = await visitBatches(feed, context, (whole) => {
    const batch = whole.decoder ?? whole
    if (batch.shiftsItself)
      throw new NotApplicable(
        'These batches are for an encoder-decoder model, which makes its own inputs from the labels.',
        {
          fix: 'There is no shift to check. With decoder_input_ids in the batch, there is.',
        },
      )
    const { ids, labels = noLabels(batch, rules.size === 0) } = batch
    const convention = options.convention ?? batch.convention
    const expected = OFFSETS[convention]
    rules.add(`${relation(labels, ids, expected)} (${convention})`)
    if (!shapedAlike(labels, ids)) {
      const note = `${labels.name} is ${formatShape(labels.shape)}, but ${ids.name} is ${formatShape(ids.shape)}`
      ids.rows.forEach((_, row) => other.add(() => ({ location: locate(batch, row), note })))
      return
    }
    const compare = shiftComparer(batch, labels, options)
    ids.rows.forEach((values, row) => {
      const result = compare(row, expected)
      totals.compared += result.compared
      totals.wrong += result.wrong
      const position = result.firstWrong
      if (position === undefined) return
      const fits = fittingOffset(compare, row, expected, result)
      const tally = expected === 0 && fits === 1 ? twice : expected === 1 && fits === 0 ? unshifted : other
      tally.add(() => ({
        location: locate(batch, row, position),
        note:
          fits === undefined
            ? `${figure(result.wrong)} of ${plural(result.compared, 'label')} wrong, and no other offset fits`
            : `here ${relation(labels, ids, fits)}`,
        evidence: { [ids.name]: showAround(values, position), [labels.name]: showAround(labels.rows[row]!, position) },
      }))
    })
  })

  const faulty = twice.count + unshifted.count + other.count
  if (totals.compared === 0 && faulty === 0) {
    throw new InputError(
      `There is nothing to compare: in ${summary.read}, every label is ignored, masked or padding.`,
      {
        fix: 'A model would learn nothing from these. Check the loss mask and the truncation length.',
      },
    )
  }
  return createReport({
    check: 'toHaveShiftConsistency',
    ...summary,
    expected: [...rules].join(' and '),
    measured: `${figure(faulty)} of ${plural(rows, 'row')} wrong${totals.compared > 0 ? `; ${percent(1 - totals.wrong / totals.compared)} of ${plural(totals.compared, 'label')} fit` : ''}`,
    metrics: { rows, faultyRows: faulty, ...totals },
    findings: [
      ...twice.findings('labels-shifted-twice', {
        summary: `the labels of ${plural(twice.count, 'row')} are shifted already`,
        cause: 'The model shifts these labels itself, as transformers does, so it would learn the token after next.',
        fix: "Pass the ids as labels, unshifted. If your loss does not shift, set convention: 'shifted'.",
      }),
      ...unshifted.findings('labels-not-shifted', {
        summary: `the labels of ${plural(unshifted.count, 'row')} equal the inputs`,
        cause: 'Nothing shifts these labels, so the model would learn to copy its input, and its loss would fall to 0.',
        fix: "Take inputs from tokens[:-1] and labels from tokens[1:]. If your model shifts, set convention: 'aligned'.",
      }),
      ...other.findings('labels-mismatch', {
        summary: `the labels of ${plural(other.count, 'row')} are not the tokens that the loss expects`,
        cause: 'Inputs and labels were sliced, padded, shuffled or packed differently.',
        fix: 'Cut both from one sequence. If documents are shifted before packing, add position_ids or give { tokenizer }.',
      }),
    ],
  })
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
