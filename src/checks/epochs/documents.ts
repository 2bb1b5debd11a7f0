import { NotApplicable } from '../../core/errors.js'
import { plural, sum } from '../../core/numbers.js'
import type { Advice, Found } from '../../core/report.js'
import { compare, findingsOf, REPACKED } from './compare.js'
import { amountRead } from './reading.js'
import { epochCheck } from './readings.js'

const MISSING: Advice = {
  cause:
    'The loader draws with replacement or at random places, each rank shuffles with its own seed, or an epoch stops early.',
  fix: 'Shuffle one list of all documents, with a seed that is the same on all ranks. If each epoch is meant to be another sample, set checks: { documents: false }.',
}
const REPEATED: Advice = {
  cause: 'The loader draws with replacement, or ranks or workers overlap.',
  fix: 'Shuffle one list of all documents, with a seed that is the same on all ranks, and split it afterwards.',
}

/** Each later epoch has what the first has, as often. */
export const sameDocuments = epochCheck((epochs) => {
  if (epochs.flat().some(({ isPart }) => isPart))
    throw new NotApplicable(
      'Only a part of each epoch was read, and another epoch may well start with other documents.',
    )
  const findings: Found[] = []
  const notes: string[] = []
  for (let later = 1; later < epochs.length; later++) {
    const pair = [0, later]
    const { excess, isRepacked, isExplained } = compare(epochs[0]!, epochs[later]!)
    if (isRepacked) notes.push(REPACKED)
    for (const [side, { absent, copies }] of excess.entries()) {
      const [here, there] = [pair[side]!, pair[1 - side]!]
      if (!isExplained(absent, epochs[there]!)) {
        const what = `of epoch ${here} that epoch ${there} lacks`
        findings.push(...findingsOf('sequence-missing', absent, { what, isRepacked, ...MISSING }))
      } else if (absent.sequences > 0 && !isRepacked)
        notes.push(`Epoch ${there} lacks ${plural(absent.sequences, 'sequence')}, which its last batches explain.`)
      if (!isExplained(copies, epochs[here]!, epochs[there]!)) {
        const what = `that epoch ${here} has more often than epoch ${there}`
        findings.push(...findingsOf('repeated-sequence', copies, { what, isRepacked, ...REPEATED }))
      }
    }
  }
  const differing = sum(findings, ({ count }) => count)
  return {
    ...amountRead(epochs),
    expected: 'the same documents in each epoch, but for a last batch',
    measured: `${plural(differing, 'sequence')} lost or repeated`,
    metrics: { differing },
    findings,
    notes,
  }
})
