// The probes of one batch, in order.
import { isTrained, locate, showAround } from '../../batches/batch.js'
import { holdsPairs } from '../../batches/pairs.js'
import { labelsOfRows } from '../../batches/preference-fields.js'
import type { Calls, Description, Held } from '../../benchmarks/pytorch/protocol.js'
import { isInputError } from '../../core/errors.js'
import type { RowFault } from '../../core/faults.js'
import type { Evidence } from '../../core/report.js'
import type { PythonCalls } from '../../io/python/calls.js'
import type { BatchMarks } from '../common/batches.js'
import { earlierDocuments, laterTokens, movedPadding, otherPadding, otherRows } from './changes.js'
import {
  LEAK_WITH_CACHE,
  leakFault,
  LOSS_FAULTS,
  PADDING_SHIFTS,
  paddingFault,
  ROWS_MIX,
  SEES_THE_FUTURE,
} from './faults.js'
import { Influence, type Moved } from './influence.js'
import type { Layout } from './layout.js'
import { judgeLoss } from './loss.js'

export const PROBES = ['rows', 'documents', 'future', 'padding', 'loss'] as const
export type Probe = (typeof PROBES)[number]

export interface Examined {
  /** Undefined if the batch did not run. */
  held?: Held
  noise: number
  /** Those that were made. */
  probes: Probe[]
  /** There are labels, and no loss to compare with them. */
  lacksLoss?: boolean
  notes: string[]
}

/** Another position changes a first token's output by far more, and rounding by far less. */
const MOVED_BY_POSITION = 0.1
/** As torch says it on the CPU and on CUDA. */
const BAD_TARGET = /Target -?\d+ is out of bounds|t >= 0 && t < n_classes/

export async function examine(
  calls: PythonCalls<Calls>,
  model: Description,
  layout: Layout,
  { flag, pointAt }: BatchMarks,
  judgesLoss: boolean,
): Promise<Examined> {
  const { batch, output } = layout
  function mark(fault: RowFault, { row, positions, note, evidence }: Moved & { evidence?: Evidence }): void {
    const [at] = positions
    const around =
      at === undefined ? undefined : { [output.ids.name]: showAround(output.ids.rows[row]!, at), ...evidence }
    flag(fault, () => ({ note, evidence: around }), locate(batch, row, at))
    pointAt(fault, locate(batch, row), () => positions)
  }

  let influence: Influence
  try {
    influence = await Influence.of(calls, layout)
  } catch (error) {
    const refused = isInputError(error) && BAD_TARGET.test(error.message) ? refusedLabels(layout, error.message) : []
    if (refused.length === 0) throw error
    for (const each of refused) mark(LOSS_FAULTS.refused, each)
    return { noise: 0, probes: ['loss'], notes: ['The loss raised an error, so no other probe could be made.'] }
  }
  const { held, noise } = influence
  const found: Examined = { held, noise, probes: [], notes: [] }
  async function probe(
    name: Probe,
    changes: Parameters<Influence['movedBy']>[0],
    faultOf: (row: number) => RowFault,
  ): Promise<boolean> {
    if (changes.length > 0) found.probes.push(name)
    const moved = await influence.movedBy(changes)
    for (const each of moved) mark(faultOf(each.row), each)
    return moved.length === 0
  }

  await influence.refuseIfBlind()
  if (!(await probe('rows', otherRows(layout), () => ROWS_MIX))) return found
  const isCausal = !layout.isMasked && !held.scoresRows
  if (!isCausal)
    found.notes.push(
      `The model ${layout.isMasked ? 'fills in hidden tokens' : 'scores whole rows'}, so it may see later ones.`,
    )
  await probe('future', isCausal ? laterTokens(layout) : [], () => SEES_THE_FUTURE)
  const documents = earlierDocuments(layout)
  const keepsApart = await probe('documents', documents, () => leakFault(layout, model))
  const ignoresPadding = await probe('padding', otherPadding(layout), (row) => paddingFault(layout, row))

  const isPreference =
    holdsPairs(batch) ||
    Object.keys(batch.raw).some((name) => /rejected/i.test(name)) ||
    (!output.labels && labelsOfRows(batch.raw) !== undefined)
  const hasTargets = layout.outputRows.some((real, row) => real.some((i) => isTrained(output, row, i) !== false))
  if (!judgesLoss || isPreference || held.scoresRows) {
    found.notes.push(
      'The loss was not judged: that of preferences or scores, or with loss: false, is no cross-entropy.',
    )
  } else if (hasTargets) {
    const verdict = await judgeLoss(calls, layout, influence)
    for (const each of verdict?.wrong ?? []) mark(each.fault, each)
    if (verdict) found.probes.push('loss')
    found.lacksLoss = !verdict
    found.notes.push(...(verdict?.notes ?? []))
  }

  const rolled = ignoresPadding && movedPadding(layout)
  if (rolled) {
    // Dropout would fall on other values of a token that has moved.
    const still = await Influence.of(calls, layout, { evaluates: true })
    const moved = await still.movedBy([rolled], Math.max(still.limit, MOVED_BY_POSITION))
    if (moved.length > rolled.watched.flat().length / 2) for (const each of moved) mark(PADDING_SHIFTS, each)
  }
  if (keepsApart && model.hasCache && documents.length > 0) {
    const cached = await Influence.of(calls, layout, { usesCache: true })
    for (const each of await cached.movedBy(documents)) mark(LEAK_WITH_CACHE, each)
  }
  return found
}

/** The rows with the label that the error names or, where it names none, with a negative one. */
function refusedLabels({ output }: Layout, message: string): Moved[] {
  const named = /Target (-?\d+) is/.exec(message)?.[1]
  return (output.labels?.rows ?? []).flatMap((labels, row) => {
    const positions = Array.from(labels).flatMap((label, i) => ((named ? label === Number(named) : label < 0) ? i : []))
    const label = labels[positions[0]!]!
    return positions.length > 0
      ? { row, positions, note: `the loss refuses ${label < 0 ? `the label ${label}` : 'this label'}` }
      : []
  })
}
