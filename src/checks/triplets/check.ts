import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { plural } from '../../core/numbers.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import { TRIPLET_RULES, tripletPartsOf, type TripletColumns } from '../../data/triplets.js'
import { addUp, createFold, type Check } from '../check.js'
import { ColumnTypes } from '../common/column-types.js'
import { findColumnFault } from './column-order.js'
import { Scores } from './scores.js'
import { flagEmpty, RepeatedTexts } from './texts.js'

export interface SoundTripletsOptions extends TripletColumns, GroupOptions, ExecutorOptions {}

export const toBeSoundTriplets: Check<[], SoundTripletsOptions> = {
  name: 'toBeSoundTriplets',
  subject: 'rows',
  options: { ...TRIPLET_RULES, ...GROUP_RULES, ...EXECUTOR_RULES },
  plan({ name, subject, options, context }) {
    const repeats = new RepeatedTexts()
    // The first row of a file is in no later slice of it.
    const files = new Set<string | undefined>(
      context.part?.files.flatMap(({ name: file, slice }) => (slice?.from ? file : [])),
    )
    return createFold({
      feed: tripletPartsOf(rowsOf(name, subject), options),
      start: () => ({
        scores: new Scores(options.eachGroup),
        types: new ColumnTypes(context.redact ?? false),
        counts: { positives: 0, negatives: 0 },
      }),
      merge: addUp,
      compare: repeats.compare,
      add({ scores, types, counts }, entry, marks) {
        const { value, location } = entry
        counts.positives += value.positives.length
        counts.negatives += value.negatives.length
        flagEmpty(value, marks)
        repeats.add(entry, marks)
        scores.add(entry, marks)
        const cells = [value.columns.positive, ...value.columns.negatives].map((column) => [column, value.row[column]])
        types.add({ value: Object.fromEntries(cells), location })
        if (files.has(location.file)) return
        files.add(location.file)
        const found = findColumnFault(value)
        if (found) marks.flag(found.fault, () => ({ evidence: found.evidence }))
      },
      finish({ scores, types, counts }, read) {
        const inGroups = scores.finish(read, context)
        const findings = [
          ...read.faults.findings(),
          ...inGroups,
          ...types.findings().filter(({ severity }) => severity === 'error'),
        ]
        const found = findings.reduce((sum, { count }) => sum + count, 0)
        return {
          expected: 'no positive among the negatives, no empty or repeated text, scores that fit, and columns in order',
          measured: `${plural(found, 'fault')} in ${plural(read.checked, 'row')}, with ${plural(counts.positives, 'positive')} and ${plural(counts.negatives, 'negative')}`,
          metrics: { rows: read.checked, ...counts },
          findings,
        }
      },
    })
  },
}
